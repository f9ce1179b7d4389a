# What bootstrap.sh and CI take from the system's own Debian archive.

# Installs those of the named packages that are missing. On other systems CMake names what it lacks.
install_packages() {
  command -v apt-get >/dev/null || return 0
  local package missing=() as_root=()
  for package; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
      missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Installing ${missing[*]}"
  [ "$(id -u)" -eq 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get -qq update || true # Another repository's failure need not stop us.
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq install --no-install-recommends "${missing[@]}" >/dev/null
}

# private_apt FOLDER TYPE ARGUMENT... runs apt-get in FOLDER, with its own state and without root, on
# the Debian archives that the system takes its packages from. TYPE is deb or deb-src.
private_apt() {
  mkdir -p "$1"/{lists/partial,cache/archives/partial,none}
  : >"$1/status"
  apt-get indextargets --format '$(REPO_URI) $(RELEASE) $(COMPONENT) $(LABEL)' 'Created-By: Packages' 2>/dev/null |
    awk -v start="$2 [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]" \
      '$3 == "main" && $4 == "Debian" && NF == 4 { print start, $1, $2, $3 }' |
    sort -u >"$1/sources.list"
  if [ ! -s "$1/sources.list" ]; then
    echo "This system has no Debian archive; on Debian, run apt-get update." >&2
    return 1
  fi
  (cd "$1" && apt-get -qq -o "Dir::Etc::SourceList=$1/sources.list" -o "Dir::Etc::SourceParts=$1/none" \
    -o "Dir::State::Lists=$1/lists" -o "Dir::State::status=$1/status" -o "Dir::Cache=$1/cache" \
    -o "APT::Sandbox::User=$(id -un)" "${@:3}")
}
