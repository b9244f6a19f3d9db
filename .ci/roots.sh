# What the checks in other roots share. They source this, as root, in the checkout's top folder.
# shellcheck shell=bash

say() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }
die() { say "$@" && exit 1; }

# Sets `roots` to a folder that goes away with the script, unless it names one already.
choose_roots() {
    ((EUID == 0)) || die "only root can make a root"
    if [[ -z ${roots:-} ]]; then
        roots=$(mktemp -d -p /var/tmp)
        trap 'rm -rf --one-file-system "$roots"' EXIT
    fi
    mkdir -p "$roots"
}

# usage: debian_mirror FORMAT
debian_mirror() {
    apt-get indextargets --format "$1" 'Label: Debian' | sed -n 1p | grep . ||
        die "apt knows no Debian mirror here: is this Debian, after apt-get update?"
}

# The mirror, and the way to reach it, are this machine's.
make_debian_root() {
    local release=$1 root=$2 mirror http_proxy=${http_proxy:-}
    command -v debootstrap >/dev/null || die "debootstrap not found: install debootstrap"
    # shellcheck disable=SC2016 # apt expands it
    mirror=$(debian_mirror '$(REPO_URI)')
    eval "$(apt-config shell http_proxy Acquire::http::Proxy)"
    say "making a root of $release"
    http_proxy=$http_proxy debootstrap --variant=minbase "$release" "$root.part" "$mirror" \
        >"$root.log" 2>&1 || { tail "$root.log" >&2 && die "debootstrap failed for $release"; }
    apt-config dump Acquire | grep -E '^Acquire::(https?::|Check-)' \
        >"$root.part/etc/apt/apt.conf.d/host" || true
    cp /etc/hosts "$root.part/etc"
    [[ ! -c /dev/fuse ]] || cp -a /dev/fuse "$root.part/dev"
    mv "$root.part" "$root"
}

# usage: get_debian_sources FOLDER PACKAGE...
# The upstream tarballs of Debian 12, by lists of their own, so that the machine's apt is untouched.
get_debian_sources() (
    local state=$1.apt mirror
    # shellcheck disable=SC2016 # apt expands it
    mirror=$(debian_mirror '$(REPO_URI)')
    mkdir -p "$1.part" "$state/lists/partial"
    echo "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror bookworm main" \
        >"$state/sources.list"
    local apt=(apt-get -qq -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=-
        -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state" -o APT::Sandbox::User=root)
    "${apt[@]}" update
    (cd "$1.part" && "${apt[@]}" source --download-only "${@:2}" >/dev/null)
    rm -rf "$state"
    mv "$1.part" "$1"
)

# Only changed files are copied, and they count as new, so that a kept build remakes just those.
copy_checkout() {
    local copy=$1 file
    mkdir -p "$copy"
    touch "$copy.files"
    while read -rd '' file; do
        [[ -e $file ]] || rm -f "$copy/$file"
    done <"$copy.files"
    git ls-files -z --cached --others --exclude-standard >"$copy.files"
    while read -rd '' file; do
        [[ ! -e $file ]] || cmp -s "$file" "$copy/$file" ||
            cp --parents --preserve=mode "$file" "$copy"
    done <"$copy.files"
}

# usage: [chroot_options=...] run_in ROOT [VARIABLE=VALUE]... COMMAND...
# The mounts, and any process that is left, end with the namespaces. The root is made a mount point
# because tests make namespaces of their own in it.
run_in() {
    # shellcheck disable=SC2016 # the inner shell expands them
    unshare --mount --pid --kill-child sh -ec '
        mount --bind "$0" "$0"
        mount -t proc proc "$0/proc"
        mount -t sysfs -o ro sysfs "$0/sys"
        mount -t tmpfs tmpfs "$0/dev/shm"
        mount -t devpts -o ptmxmode=666 devpts "$0/dev/pts"
        chroot $chroot_options "$0" env -i -C /mpitrace HOME=/root \
            PATH=/usr/sbin:/usr/bin:/sbin:/bin ${http_proxy:+"http_proxy=$http_proxy"} "$@"
        exit' "$@" </dev/null
}
