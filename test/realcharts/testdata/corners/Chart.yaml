apiVersion: v2
name: corners
description: What charts may do, and the widely used ones do not by default.
version: 1.0.0
