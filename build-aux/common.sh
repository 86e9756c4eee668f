# shellcheck shell=bash
# What the scripts here share. Source it from the project's root.

build_packages=(
  gcc libc6-dev meson ninja-build pkgconf gettext libxml2-utils desktop-file-utils
  libgtk-4-dev libadwaita-1-dev libjson-glib-dev libdrm-dev libncurses-dev
  libsoup-3.0-dev libsqlite3-dev
  adwaita-icon-theme librsvg2-common pci.ids
)

# shellcheck disable=SC2034
test_packages=(
  python3-pytest python3-gi python3-pyatspi at-spi2-core dbus dunst xvfb xfwm4 xfce4-panel
  xdotool xclip x11-utils bubblewrap fonts-cantarell tmux locales binutils libglib2.0-bin
  appstream groff-base zsh fish openssh-client procps iproute2 systemd curl jq
)

# shellcheck disable=SC2034
lint_packages=(clang-format clang-tidy libclang-rt-14-dev shellcheck flake8 mypy)

# shellcheck disable=SC2034
vm_packages=(python3-pytest iproute2 qemu-system-x86 busybox-static cpio e2fsprogs kmod systemd)

is_installed() {
  [ "$(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null | sort -u)" = installed ]
}

as_root() {
  if [ "$(id -u)" = 0 ]; then
    "$@"
  else
    sudo "$@"
  fi
}

# One unreachable repository need not stop what follows.
update_package_lists() {
  as_root apt-get update -qq >&2 || true
}

# Installs those of the build's packages and of the named ones that are missing, and says which.
install_packages() {
  local package missing=()

  if ! command -v apt-get >/dev/null; then
    echo "Not installing anything without apt. docs/install.md lists the packages." >&2
    return
  fi

  for package in "${build_packages[@]}" "$@"; do
    is_installed "$package" || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0

  echo "Installing what is missing: ${missing[*]}" >&2
  if [ "$(id -u)" != 0 ] && ! command -v sudo >/dev/null; then
    echo "There is no sudo here. As root, run: apt-get install ${missing[*]}" >&2
    return 1
  fi

  update_package_lists
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2
}

# Sets the build folder $1 up with the remaining arguments, unless that has been done.
configure() {
  [ -f "$1/build.ninja" ] || meson setup "$@" >&2
}

# Runs the tests of the build folder $1. They mostly wait, so each core takes several.
run_tests() {
  meson test --print-errorlogs --num-processes $(($(nproc) * 2 + 1)) -C "$@"
}
