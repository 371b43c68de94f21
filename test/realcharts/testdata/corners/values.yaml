second: false
large: 10000000
defaults: {kept: a, removed: b}
