// The label of a step that needs an Application around it.
_applicationScope: {scope: "Application"}
