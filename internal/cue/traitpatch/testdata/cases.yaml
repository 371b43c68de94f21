# Each case applies its patches, in order, to its base. "want" is the result; "error" is part of the failure.
# vela-core at 5a44b5f1 agrees on every case that is not marked "differs".

- name: equal values agree
  base: 'a: 1, f: 1.5'
  patches:
  - 'patch: {a: 1, f: 1.50, b: "x"}'
  want: '{"a": 1, "b": "x", "f": 1.5}'

- name: different values conflict
  base: 's: a: 1'
  patches:
  - 'patch: {s: a: 2}'
  error: 's.a: is 1 and cannot also be 2'

- name: an int is not a float
  base: 'a: 1'
  patches:
  - 'patch: {a: 1.0}'
  error: 'a: is 1 and cannot also be 1.0'

- name: an object is not a scalar
  base: 'a: b: 1'
  patches:
  - 'patch: {a: "x"}'
  error: 'a: is an object and cannot also be "x"'

- name: a default gives way
  base: 'a: *1 | int'
  patches:
  - 'patch: {a: 2}'
  want: '{"a": 2}'

- name: a default survives one patch for the next
  base: 'a: *1 | int'
  patches:
  - 'patch: {b: 1}'
  - 'patch: {a: 3}'
  want: '{"a": 3, "b": 1}'

- name: a default gives way only once
  base: 'a: *1 | int'
  patches:
  - 'patch: {a: 2}'
  - 'patch: {a: 3}'
  error: 'a: is 2 and cannot also be 3'

- name: a constraint survives
  base: 'a: *1 | int & <5'
  patches:
  - 'patch: {b: 1}'
  - 'patch: {a: 7}'
  error: 'a: is *1 | int & <5 and cannot also be 7'

- name: a patch's default survives
  base: ''
  patches:
  - 'patch: {a: *1 | int}'
  - 'patch: {a: 3}'
  want: '{"a": 3}'

- name: a patch's default yields to the base
  base: 'a: 2'
  patches:
  - 'patch: {a: *1 | int}'
  want: '{"a": 2}'

- name: two defaults leave no value
  base: 'a: *1 | int'
  patches:
  - 'patch: {a: *2 | int}'
  error: 'a: has no value'

- name: a type in a patch only checks
  base: 'a: 2'
  patches:
  - 'patch: {a: int}'
  want: '{"a": 2}'

- name: a type in a patch is not a value
  base: ''
  patches:
  - 'patch: {a: int}'
  error: 'a: has no value'

- name: an optional field of the base constrains
  base: 'a?: {x: *1 | int, y: int}'
  patches:
  - 'patch: {a: y: 2}'
  want: '{"a": {"x": 1, "y": 2}}'

- name: an optional field of the patch constrains
  base: 'a: y: 1'
  patches:
  - 'patch: {a?: x: 2, b?: 3}'
  want: '{"a": {"x": 2, "y": 1}}'

- name: a closed base takes new fields
  base: '#D: {x: 1}, a: #D'
  patches:
  - 'patch: {a: y: 2}'
  want: '{"a": {"x": 1, "y": 2}}'

- name: a closed patch leaves the base's fields
  base: 'a: y: 2'
  patches:
  - |
    #D: {x: 1}
    patch: {
      a: #D
    }
  want: '{"a": {"x": 1, "y": 2}}'

- name: a default struct gives way
  base: 'a: *{x: 1} | {x: int, y: int}'
  patches:
  - 'patch: {a: {x: 2, y: *3 | int}}'
  want: '{"a": {"x": 2, "y": 3}}'

- name: a closed default struct takes new fields
  base: '#D: {x: int}, a: *(#D & {x: 1}) | null'
  patches:
  - 'patch: {a: y: 2}'
  want: '{"a": {"x": 1, "y": 2}}'

- name: a default list gives way
  base: 'l: *[] | [...string]'
  patches:
  - 'patch: {l: ["a"]}'
  want: '{"l": ["a"]}'

- name: a default list in a patch yields to the base
  base: 'l: ["a"]'
  patches:
  - 'patch: {l: *[] | [...string]}'
  want: '{"l": ["a"]}'

- name: a pattern in a patch reaches none of the base
  base: 'm: a: x: 1'
  patches:
  - 'patch: {m: [string]: y: 2}'
  want: '{"m": {"a": {"x": 1}}}'

- name: a pattern in the base reaches none of the patch
  base: 'm: [string]: y: *2 | int'
  patches:
  - 'patch: {m: a: x: 1}'
  want: '{"m": {"a": {"x": 1}}}'

- name: lists merge by position
  base: 'l: [{a: 1}]'
  patches:
  - 'patch: {l: [{b: 2}, {c: 3}]}'
  want: '{"l": [{"a": 1, "b": 2}, {"c": 3}]}'

- name: a short list conflicts
  base: 'l: [1, 2]'
  patches:
  - 'patch: {l: [1]}'
  error: 'l: has 2 elements and the patch only 1; end the patch''s list in "..." or give it a +patchKey'

- name: an empty list conflicts
  base: 'l: [1, 2]'
  patches:
  - 'patch: {l: []}'
  error: 'l: has 2 elements and the patch only 0; end the patch''s list in "..." or give it a +patchKey'

- name: a short open list is fine
  base: 'l: [{a: 1}, {a: 2}]'
  patches:
  - 'patch: {l: [{b: 1}, ...]}'
  want: '{"l": [{"a": 1, "b": 1}, {"a": 2}]}'

- name: an ellipsis applies to every element
  base: 'l: [{a: 1}, {a: 2}]'
  patches:
  - 'patch: {l: [...{x: 1}]}'
  want: '{"l": [{"a": 1, "x": 1}, {"a": 2, "x": 1}]}'

- name: an ellipsis applies to later elements
  base: 'l: [{name: "a"}]'
  patches:
  - 'patch: {l: [...{x: 1}]}'
  - 'patch: {l: [{}, {name: "b"}]}'
  want: '{"l": [{"name": "a", "x": 1}, {"name": "b", "x": 1}]}'

- name: an ellipsis applies to elements added by key
  base: 'l: [{name: "a"}]'
  patches:
  - 'patch: {l: [...{x: 1}]}'
  - |
    patch: {
      // +patchKey=name
      l: [{name: "b"}]
    }
  want: '{"l": [{"name": "a", "x": 1}, {"name": "b", "x": 1}]}'

- name: lists merge by key
  base: 'l: [{name: "a", v: 1}, {name: "b", v: 2}]'
  patches:
  - |
    patch: {
      // +patchKey=name
      l: [{name: "d"}, {name: "b", w: 1}, {name: "c"}]
    }
  want: '{"l": [{"name": "a", "v": 1}, {"name": "b", "v": 2, "w": 1}, {"name": "d"}, {"name": "c"}]}'

- name: matched elements can conflict
  base: 'l: [{name: "a", v: 1}, {name: "b", v: 2}]'
  patches:
  - |
    patch: {
      // +patchKey=name
      l: [{name: "b", v: 3}]
    }
  error: 'l[1].v: is 2 and cannot also be 3'

- name: nested lists inherit the key
  base: 'l: [{name: "a", env: [{name: "A"}]}]'
  patches:
  - |
    patch: {
      // +patchKey=name
      l: [{name: "a", env: [{name: "B"}]}]
    }
  want: '{"l": [{"env": [{"name": "A"}, {"name": "B"}], "name": "a"}]}'

- name: a key on a struct is inherited
  base: 's: l: [{name: "a"}]'
  patches:
  - |
    patch: {
      // +patchKey=name
      s: {l: [{name: "b"}]}
    }
  want: '{"s": {"l": [{"name": "a"}, {"name": "b"}]}}'

- name: a nested key overrides
  base: 'l: [{name: "a", p: [{id: 1}]}]'
  patches:
  - |
    patch: {
      // +patchKey=name
      l: [{
        name: "a"
        // +patchKey=id
        p: [{id: 2}]
      }]
    }
  want: '{"l": [{"name": "a", "p": [{"id": 1}, {"id": 2}]}]}'

- name: a key on patch itself does nothing
  base: 'l: [{name: "a"}]'
  patches:
  - |
    // +patchKey=name
    patch: {
      l: [{name: "b"}]
    }
  error: 'l[0].name: is "a" and cannot also be "b"'

- name: retainKeys on patch itself does nothing
  base: 'a: 1'
  patches:
  - |
    // +patchStrategy=retainKeys
    patch: {
      b: 2
    }
  want: '{"a": 1, "b": 2}'

- name: a key may be a path
  base: 'l: [{ref: name: "a"}]'
  patches:
  - |
    patch: {
      // +patchKey=ref.name
      l: [{ref: name: "b"}, {ref: name: "a", v: 1}]
    }
  want: '{"l": [{"ref": {"name": "a"}, "v": 1}, {"ref": {"name": "b"}}]}'

- name: several keys are alternatives
  base: 'l: [{a: 1}, {b: 1}]'
  patches:
  - |
    patch: {
      // +patchKey=a,b
      l: [{b: 1, v: 1}, {a: 1, v: 2}, {b: 2}]
    }
  want: '{"l": [{"a": 1, "v": 2}, {"b": 1, "v": 1}, {"b": 2}]}'

- name: several keys with one in use
  base: 'l: [{a: 1}, {b: 1}]'
  patches:
  - |
    patch: {
      // +patchKey=a,b
      l: [{b: 2}]
    }
  want: '{"l": [{"a": 1}, {"b": 1}, {"b": 2}]}'
  differs: true

- name: several keys on the same elements
  base: 'l: [{a: 1, b: 1}]'
  patches:
  - |
    patch: {
      // +patchKey=a,b
      l: [{a: 2, b: 2}]
    }
  want: '{"l": [{"a": 1, "b": 1}, {"a": 2, "b": 2}]}'
  differs: true

- name: an empty keyed list changes nothing
  base: 'l: [{name: "a", v: 1}, {name: "b", v: 2}]'
  patches:
  - |
    patch: {
      // +patchKey=name
      l: []
    }
  want: '{"l": [{"name": "a", "v": 1}, {"name": "b", "v": 2}]}'

- name: a keyed list that the base lacks is used as it is
  base: ''
  patches:
  - |
    patch: {
      // +patchKey=name
      l: [{name: "a", v: 1}, {name: "a", v: 2}]
    }
  want: '{"l": [{"name": "a", "v": 1}, {"name": "a", "v": 2}]}'

- name: no key in the patch means by position
  base: 'l: [{name: "a", v: 1}, {name: "b", v: 2}]'
  patches:
  - |
    patch: {
      // +patchKey=name
      l: [{w: 1}, ...]
    }
  want: '{"l": [{"name": "a", "v": 1, "w": 1}, {"name": "b", "v": 2}]}'

- name: strings under an inherited key go by position
  base: 'l: [{name: "a", args: ["x"]}]'
  patches:
  - |
    patch: {
      // +patchKey=name
      l: [{name: "a", args: ["x", "y"]}]
    }
  want: '{"l": [{"args": ["x", "y"], "name": "a"}]}'

- name: different strings under an inherited key conflict
  base: 'l: [{name: "a", args: ["x"]}]'
  patches:
  - |
    patch: {
      // +patchKey=name
      l: [{name: "a", args: ["y"]}]
    }
  error: 'l[0].args[0]: is "x" and cannot also be "y"'

- name: a key with a default means by position
  base: 'l: [{name: *"a" | string}]'
  patches:
  - |
    patch: {
      // +patchKey=name
      l: [{name: "b"}]
    }
  want: '{"l": [{"name": "b"}]}'

- name: an ellipsis under a key
  base: 'l: [{name: "a", v: 1}, {name: "b", v: 2}]'
  patches:
  - |
    patch: {
      // +patchKey=name
      l: [...{x: 1}]
    }
  want: '{"l": [{"name": "a", "v": 1, "x": 1}, {"name": "b", "v": 2, "x": 1}]}'

- name: of duplicate keys the last is kept
  base: 'l: [{name: "a", v: 1}, {name: "b", v: 2}]'
  patches:
  - |
    patch: {
      // +patchKey=name
      l: [{name: "c", v: 1}, {name: "d"}, {name: "c", v: 2}]
    }
  want: '{"l": [{"name": "a", "v": 1}, {"name": "b", "v": 2}, {"name": "d"}, {"name": "c", "v": 2}]}'

- name: keyless patch elements are kept
  base: 'l: [{name: "a", v: 1}, {name: "b", v: 2}]'
  patches:
  - |
    patch: {
      // +patchKey=name
      l: [{v: 9}, {name: "c"}]
    }
  want: '{"l": [{"name": "a", "v": 1}, {"name": "b", "v": 2}, {"v": 9}, {"name": "c"}]}'
  differs: true

- name: keyless base elements shift nothing
  base: 'l: [{v: 0}, {name: "a"}]'
  patches:
  - |
    patch: {
      // +patchKey=name
      l: [{name: "a", w: 1}]
    }
  want: '{"l": [{"v": 0}, {"name": "a", "w": 1}]}'
  differs: true

- name: retainKeys replaces a matched element
  base: 'l: [{name: "a", v: 1}, {name: "b", v: 2}]'
  patches:
  - |
    patch: {
      // +patchKey=name
      // +patchStrategy=retainKeys
      l: [{name: "b", w: 1}]
    }
  want: '{"l": [{"name": "a", "v": 1}, {"name": "b", "w": 1}]}'

- name: retainKeys without a key does nothing
  base: 'l: [1]'
  patches:
  - |
    patch: {
      // +patchStrategy=retainKeys
      l: [2]
    }
  error: 'l[0]: is 1 and cannot also be 2'

- name: retainKeys replaces a scalar
  base: 'a: 1'
  patches:
  - |
    patch: {
      // +patchStrategy=retainKeys
      a: 2
    }
  want: '{"a": 2}'

- name: retainKeys replaces a struct
  base: 's: a: 1'
  patches:
  - |
    patch: {
      // +patchStrategy=retainKeys
      s: {b: 2}
    }
  want: '{"s": {"b": 2}}'

- name: retainKeys is not inherited
  base: 'l: [{name: "a", v: 1}]'
  patches:
  - |
    patch: {
      // +patchStrategy=retainKeys
      l: [{v: 2}]
    }
  error: 'l[0].v: is 1 and cannot also be 2'

- name: a comment above shorthand is the innermost field's
  base: 's: {a: 1, b: 1}'
  patches:
  - |
    // +patchStrategy=retainKeys
    patch: s: a: 2
  want: '{"s": {"a": 2, "b": 1}}'

- name: replace beats the key
  base: 'l: [{name: "a", v: 1}, {name: "b", v: 2}]'
  patches:
  - |
    patch: {
      // +patchKey=name
      // +patchStrategy=replace
      l: [{name: "c"}]
    }
  want: '{"l": [{"name": "c"}]}'

- name: replace with an empty list
  base: 'l: [{name: "a", v: 1}, {name: "b", v: 2}]'
  patches:
  - |
    patch: {
      // +patchStrategy=replace
      l: []
    }
  want: '{"l": []}'

- name: replace on a struct does nothing
  base: 's: a: 1'
  patches:
  - |
    patch: {
      // +patchStrategy=replace
      s: {b: 2}
    }
  want: '{"s": {"a": 1, "b": 2}}'

- name: an unknown strategy does nothing
  base: 'a: 1'
  patches:
  - |
    patch: {
      // +patchStrategy=open
      a: 2
    }
  error: 'a: is 1 and cannot also be 2'

- name: a directive with spaces in its value is discarded
  base: 'l: [{name: "a"}]'
  patches:
  - |
    patch: {
      // +patchKey=name of it
      l: [{name: "b"}]
    }
  error: 'l[0].name: is "a" and cannot also be "b"'

- name: a directive needs no space
  base: 'l: [{name: "a"}]'
  patches:
  - |
    patch: {
      //+patchKey=name
      l: [{name: "b"}]
    }
  want: '{"l": [{"name": "a"}, {"name": "b"}]}'

- name: a directive survives a reference
  base: 'l: [{name: "a"}]'
  patches:
  - |
    _p: {
      // +patchKey=name
      l: [{name: "b"}]
    }
    patch: _p
  want: '{"l": [{"name": "a"}, {"name": "b"}]}'

- name: a directive on a referenced field stays behind
  base: 'l: [{name: "a"}]'
  patches:
  - |
    // +patchKey=name
    _l: [{name: "b"}]
    patch: l: _l
  error: 'l[0].name: is "a" and cannot also be "b"'

- name: a directive above a reference
  base: 'l: [{name: "a"}]'
  patches:
  - |
    _l: [{name: "b"}]
    patch: {
      // +patchKey=name
      l: _l
    }
  want: '{"l": [{"name": "a"}, {"name": "b"}]}'

- name: a directive survives a definition
  base: 'l: [{name: "a"}]'
  patches:
  - |
    #P: {
      n: string
      out: {
        // +patchKey=name
        l: [{name: n}]
      }
    }
    patch: (#P & {n: "b"}).out
  want: '{"l": [{"name": "a"}, {"name": "b"}]}'

- name: a directive survives a condition
  base: 'l: [{name: "a"}]'
  patches:
  - |
    patch: {
      if true {
        // +patchKey=name
        l: [{name: "b"}]
      }
    }
  want: '{"l": [{"name": "a"}, {"name": "b"}]}'

- name: a directive in an untaken branch still counts
  base: 'a: 1'
  patches:
  - |
    patch: {
      a: 2
      if false {
        // +patchStrategy=retainKeys
        a: 2
      }
    }
  want: '{"a": 2}'

- name: a directive deep in an untaken branch counts
  base: 's: a: 1'
  patches:
  - |
    patch: {
      s: a: 2
      if false {
        s: {
          // +patchStrategy=retainKeys
          a: 2
        }
      }
    }
  want: '{"s": {"a": 2}}'

- name: a directive in an untaken branch of the file counts
  base: 'a: 1'
  patches:
  - |
    if false {
      patch: {
        // +patchStrategy=retainKeys
        a: 2
      }
    }
    if true {patch: a: 2}
  want: '{"a": 2}'

- name: directives of several branches add up
  base: 'l: [{name: "a", v: 1}, {name: "b", v: 2}]'
  patches:
  - |
    patch: {
      if false {
        // +patchStrategy=replace
        l: []
      }
      if true {
        // +patchKey=name
        l: [{name: "c"}]
      }
    }
  want: '{"l": [{"name": "c"}]}'

- name: a directive above a condition does nothing
  base: 'l: [{name: "a"}]'
  patches:
  - |
    patch: {
      // +patchKey=name
      if true {l: [{name: "b"}]}
    }
  error: 'l[0].name: is "a" and cannot also be "b"'

- name: a directive survives a loop
  base: 'a: 1, b: 1'
  patches:
  - |
    patch: {
      for k in ["a", "b"] {
        // +patchStrategy=retainKeys
        (k): 2
      }
    }
  want: '{"a": 2, "b": 2}'

- name: a loop over fields leaves their directives behind
  base: 'a: 1'
  patches:
  - |
    _p: {
      // +patchStrategy=retainKeys
      a: 2
    }
    patch: {
      for k, v in _p {(k): v}
    }
  error: 'a: is 1 and cannot also be 2'

- name: a directive survives a list comprehension
  base: 'l: [{name: "a", v: 1}]'
  patches:
  - |
    patch: {
      // +patchKey=name
      l: [for n in ["a"] {
        name: n
        // +patchStrategy=retainKeys
        v: 2
      }]
    }
  want: '{"l": [{"name": "a", "v": 2}]}'

- name: a merge patch deletes and replaces
  base: 'a: 1, s: {b: 1, c: 1}, l: [1, 2]'
  patches:
  - |
    // +patchStrategy=jsonMergePatch
    patch: {
      a: 2, s: b: null, l: [3]
    }
  want: '{"a": 2, "l": [3], "s": {"c": 1}}'

- name: a merge patch settles defaults
  base: 'a: *1 | int'
  patches:
  - |
    // +patchStrategy=jsonMergePatch
    patch: {
      b: 1
    }
  - 'patch: {a: 2}'
  error: 'a: is 1 and cannot also be 2'

- name: a merge patch keeps big numbers
  base: 'a: 9007199254740993'
  patches:
  - |
    // +patchStrategy=jsonMergePatch
    patch: {
      b: 9007199254740995
    }
  want: '{"a": 9007199254740993, "b": 9007199254740995}'

- name: a merge patch above shorthand is not one
  base: 'a: 1'
  patches:
  - |
    // +patchStrategy=jsonMergePatch
    patch: a: 2
  error: 'a: is 1 and cannot also be 2'

- name: a JSON patch
  base: 'a: 1, l: [1]'
  patches:
  - |
    // +patchStrategy=jsonPatch
    patch: {
      operations: [{op: "add", path: "/l/-", value: 2}, {op: "remove", path: "/a"}]
    }
  want: '{"l": [1, 2]}'

- name: a JSON patch that replaces a missing field
  base: 'a: 1'
  patches:
  - |
    // +patchStrategy=jsonPatch
    patch: {
      operations: [{op: "replace", path: "/b", value: 2}]
    }
  want: '{"a": 1, "b": 2}'

- name: a JSON patch that removes a missing field
  base: 'a: 1'
  patches:
  - |
    // +patchStrategy=jsonPatch
    patch: {
      operations: [{op: "remove", path: "/b"}]
    }
  error: 'error in remove for path: ''/b'': Unable to remove nonexistent key: b: missing value'

- name: an undecided condition fails the patch
  base: 'a: 1'
  patches:
  - |
    parameter: x?: bool
    patch: {
      b: 1
      if parameter.x {c: 1}
    }
  error: has no value

- name: bytes become base64
  base: 'a: ''ab'''
  patches:
  - 'patch: {b: ''cd''}'
  want: '{"a": "YWI=", "b": "Y2Q="}'
