name: greeter
version: 2.0.0
description: An addon with one of each thing that addons bring.
system:
  vela: ">=v1.9.0"
