#!/usr/bin/env bash
# packages.sh [git] [sdist] [deb] builds those packages from the last commit, by default all three,
# and uses each outside the checkout. Run `./bootstrap.sh test` first. `deb` installs the package on
# this machine, and removes it again.
source "$(dirname "$0")/common.sh"
export ISOKERN_DATA=${ISOKERN_DATA:-$project/../shared/data}
git clone --quiet "$project" clone

# check_python FOLDER REQUIREMENT
check_python() {
  python3 -m venv "$1"
  "$1/bin/pip" install --quiet "$2" pytest
  "$1/bin/isokern" validate >/dev/null
  "$1/bin/python" -m pytest --quiet -c /dev/null -p no:cacheprovider \
    clone/tests/python/test_{public_data,examples}.py
}

[ $# -gt 0 ] || set -- git sdist deb
for package; do
  case $package in
    git) check_python from-git "git+file://$project" ;;
    sdist)
      "$project/.deps/venv/bin/python" -m build --outdir dist clone >build.log
      check_python from-sdist dist/*.whl
      ;;
    deb)
      as_root=()
      [ "$(id -u)" -eq 0 ] || as_root=(sudo)
      clone/bootstrap.sh deb >build.log
      mv clone/build-deb/*.deb .
      rm -rf clone/.deps clone/build-deb
      "${as_root[@]}" dpkg --install ./*.deb
      /usr/bin/isokern demo
      /usr/bin/isokern validate >/dev/null
      check_installation /usr
      "${as_root[@]}" dpkg --remove isokern
      ;;
    *) exit 2 ;;
  esac
  echo "ok: $package"
done
