// The flat spelling of vela/builtin and vela/util.
package op

import "vela/util"

#Steps: {...}
#ConditionalWait: {#provider: "op", #do: "wait", continue: *false | bool, message?: string}
#Suspend: {#provider: "op", #do: "suspend", duration?: string, message?: string}
#Message: {#provider: "op", #do: "message", message?: string}
#Fail: {#provider: "op", #do: "fail", message?: string}
#Break: {#provider: "op", #do: "break", message?: string}
#DoVar: {#provider: "op", #do: "var", method: *"Get" | "Put", path: string, value?: _}

#ConvertString: {#provider: "op", #do: "string", bt: bytes, str?: string, ...}
#PatchK8sObject: {#provider: "op", #do: "patch-k8s-object", value: {...}, patch: {...}, result?: {...}, ...}
#Log: {#provider: "op", #do: "log", data?: string | {...}, level: *3 | int, source?: util.#LogSource}
