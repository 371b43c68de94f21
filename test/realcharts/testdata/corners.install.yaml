{large: 20000000, fraction: 1.50, defaults: {removed: null}}
