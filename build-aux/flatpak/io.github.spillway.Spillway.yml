# docs/dev/flatpak.md explains each permission.
id: io.github.spillway.Spillway
runtime: org.gnome.Platform
runtime-version: '51'
sdk: org.gnome.Sdk
command: spillway

# The host side finds its translations beside itself, where an extension would not be.
separate-locales: false

finish-args:
  - --socket=wayland
  - --socket=fallback-x11
  - --share=ipc
  - --talk-name=org.kde.StatusNotifierWatcher
  - --talk-name=org.gnome.Shell.Extensions
  - --talk-name=org.freedesktop.Flatpak

cleanup:
  - /lib/systemd
  - /lib/tmpfiles.d
  - /share/man

modules:
  - name: spillway
    buildsystem: meson
    config-opts:
      - -Dtests=false
    # The SDK has ncurses, but the runtime is not known to.
    post-install:
      - mkdir -p /app/lib
      - ldd /app/bin/spillwayctl | grep -Eo '/\S*lib(ncurses|tinfo)\S*' | xargs cp -L -t /app/lib
    sources:
      - type: dir
        path: ../..
        skip:
          - .git
          - _build
          - _build-deb
          - _build-flatpak
          - _build-fuzz
          - _build-lint
          - _build-newest
          - _build-sanitized
          - _build-threads
