parameter: replicas: *1 | int
