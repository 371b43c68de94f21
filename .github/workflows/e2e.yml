name: End to end

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  kind:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        # The first chart owns its definitions, and the second has hooks that apply and delete them.
        kubevela: ["1.10.10", "1.11.1"]
    env:
      CGO_ENABLED: "0"
      VERSION: v0.0.0-e2e
      KUBEVELA: ${{ matrix.kubevela }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          cache-dependency-path: "**/go.sum"
      - name: Keep Helm
        uses: actions/cache@v4
        with:
          path: ~/.cache/mizzen
          key: helm-${{ runner.os }}-${{ runner.arch }}-${{ hashFiles('hack/tool.sh', 'go.mod') }}
      - run: make image PLATFORMS=linux/amd64
      - name: Start a cluster that has the image
        run: |
          export KUBECONFIG=$RUNNER_TEMP/kubeconfig
          echo "KUBECONFIG=$KUBECONFIG" >> "$GITHUB_ENV"
          go install sigs.k8s.io/kind@v0.30.0
          kind create cluster --wait 5m
          kind load image-archive dist/mizzen-*-image.tar
      - name: Fetch KubeVela's published chart
        run: |
          "$(hack/tool.sh helm)" pull vela-core --repo https://kubevela.github.io/charts --version "$KUBEVELA" --untar --untardir "$RUNNER_TEMP"
      - run: make e2e
        env:
          MIZZEN_VELA_CHART: ${{ runner.temp }}/vela-core
          MIZZEN_E2E_VELA_IMAGE: oamdev/vela-core:v${{ matrix.kubevela }}
