# Installs CI's tools from conda-forge and PyPI, once for all checkouts, and links their programs into .tools/bin.
# Sourced by .ci/run, at the root of the checkout.

tool_cache=${WARPFOLD_TOOL_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/warpfold}

# install_packages <name> <package>...: makes $tool_cache/<name> hold exactly these packages.
install_packages() {
  local prefix=$tool_cache/$1 installer
  shift
  [[ -f $prefix/.packages && $(<"$prefix/.packages") == "$*" ]] && return
  installer=$(command -v micromamba || command -v mamba || command -v conda) ||
    fail "installing $* needs micromamba, mamba or conda on the PATH"
  echo "Installing $* in $prefix"
  rm -rf "$prefix"
  "$installer" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" ||
    fail "could not install $*"
  echo "$*" >"$prefix/.packages"
}

# link_programs <name> <program>...
link_programs() {
  local program
  mkdir -p .tools/bin
  for program in "${@:2}"; do ln -sf "$tool_cache/$1/bin/$program" .tools/bin/; done
}

# Older releases of clang cannot parse CUDA 13.
need_clang() {
  install_packages clang-22 clang-tools=22 clangxx=22
  link_programs clang-22 clang-format clang-tidy
}

need_oldest_cuda() {
  install_packages cuda-12.6 cuda-version=12.6 cuda-nvcc-impl cuda-cudart-dev cuda-cccl
  oldest_nvcc=$tool_cache/cuda-12.6/bin/nvcc
}

need_python_linters() {
  install_packages python-linters ruff=0.16 mypy=2.3
  link_programs python-linters ruff mypy
}

# The newest CCCL is on PyPI before any toolkit has it.
need_newest_cccl() {
  local package=nvidia-cuda-cccl==13.3.5.0.6 prefix=$tool_cache/newest-cccl
  newest_cccl=$prefix/nvidia/cu13/include/cccl
  [[ -f $prefix/.packages && $(<"$prefix/.packages") == "$package" ]] && return
  echo "Installing $package in $prefix"
  rm -rf "$prefix"
  python3 -m pip install --quiet --no-deps --only-binary=:all: --target "$prefix" "$package" ||
    fail "could not install $package"
  echo "$package" >"$prefix/.packages"
}

# conda-forge has a PyTorch without CUDA's gigabytes, but its JAX cannot be installed beside that.
need_python_frameworks() {
  local prefix=$tool_cache/python-frameworks
  install_packages python-frameworks python=3.13 pytorch-cpu=2.14 hatchling hypothesis pip pytest pytest-xdist
  test_python=$prefix/bin/python
  "$test_python" -m pip install --quiet --root-user-action=ignore jax==0.11.2 || fail "could not install JAX"
}
