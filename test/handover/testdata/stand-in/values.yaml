# With true, hooks apply and delete the definitions, as since v1.11.1. Otherwise the Helm release owns them.
definitionsByHook: false
image: {repository: vela-core, tag: v1.11.0}
webhookService: {port: 9443}
