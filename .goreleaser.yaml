# Run it through scripts/release.
version: 2
project_name: hustings

snapshot:
  version_template: 0.0.0-SNAPSHOT-{{ slice .Env.COMMIT 0 12 }}

before:
  hooks:
    - rm -rf .cache/manual
    - go run ./internal/e2e/release/manual .cache/manual
    - gzip -9nr .cache/manual/man
    # A release's manifests name its own image.
    - sh -c 'rm -rf .cache/deploy && cp -r arbiter/deploy .cache && sed -i "s|/hustings:latest|/hustings:{{ .Version }}|" .cache/deploy/*'

builds:
  - &build
    id: hustings
    binary: hustings
    main: ./cmd/hustings
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags:
      - -s -w
      - -X github.com/hustings/hustings/internal/cli.version=v{{ .Version }}
      - -X github.com/hustings/hustings/internal/cli.commit={{ .Env.COMMIT }}
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *build
    id: hustings-fleet
    binary: hustings-fleet
    dir: arbiter
    main: ./cmd/hustings-fleet

archives:
  - id: hustings
    ids: [hustings]
    files:
      - README.md
      - docs
      - packaging/*
      - { src: .cache/manual/man, dst: man }
      - { src: .cache/manual/completions, dst: completions }
  - id: hustings-fleet
    ids: [hustings-fleet]
    name_template: hustings-fleet_{{ .Version }}_{{ .Os }}_{{ .Arch }}
    files:
      - docs/cluster/arbiters.md
      - { src: .cache/deploy, dst: deploy }

# The package has no scripts: it starts and restarts nothing, because a cluster is
# upgraded one member at a time.
nfpms:
  - &package
    id: hustings
    ids: [hustings]
    formats: [deb]
    section: admin
    homepage: https://github.com/hustings/hustings
    maintainer: Hustings maintainers <maintainers@users.noreply.hustings.example>
    description: |-
      leader election: one active copy of any program, with no coordinator
      Runs a command on one host of a small cluster at a time, under a quorum
      lease. It also simulates, checks and draws the classic election algorithms.
    dependencies: ["systemd (>= 251)"] # the unit finds its secret with %d
    contents:
      - { src: packaging/hustings.service, dst: /lib/systemd/system/hustings.service }
      - { src: packaging/hustings.yaml, dst: /etc/hustings/config.yaml, type: config|noreplace }
      - { src: packaging/hustings-witness.service, dst: /lib/systemd/system/hustings-witness.service }
      - { src: packaging/hustings-worker.service, dst: /lib/systemd/system/hustings-worker.service }
      - { src: packaging/worker.yaml, dst: /etc/hustings/worker.yaml, type: config|noreplace }
      - { src: packaging/haproxy.cfg, dst: /usr/share/doc/hustings/examples/haproxy.cfg }
      - { src: packaging/alerts.yaml, dst: /usr/share/doc/hustings/examples/alerts.yaml }
      - { src: .cache/manual/man/*, dst: /usr/share/man/man1 }
      - { src: .cache/manual/completions/hustings.bash, dst: /usr/share/bash-completion/completions/hustings }
      - { src: .cache/manual/completions/_hustings, dst: /usr/share/zsh/vendor-completions/_hustings }
      - { src: .cache/manual/completions/hustings.fish, dst: /usr/share/fish/vendor_completions.d/hustings.fish }
      - { src: README.md, dst: /usr/share/doc/hustings/README.md }
      - { src: docs, dst: /usr/share/doc/hustings/docs, type: tree }
  - <<: *package
    id: hustings-fleet
    ids: [hustings-fleet]
    package_name: hustings-fleet
    description: |-
      leader election on etcd, Kubernetes or PostgreSQL
      The hustings command, with the clients of those arbiters linked in.
    dependencies: []
    contents:
      - { src: docs/cluster/arbiters.md, dst: /usr/share/doc/hustings-fleet/arbiters.md }

checksum:
  name_template: checksums.txt
changelog:
  disable: true
