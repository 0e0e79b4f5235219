#!/bin/sh
# Fails where the C in src/ uses an instruction set or the operating system outside the one folder
# that may. The CUDA plugin's .cu and .cuh files are left out. Run from the repository's root.
set -eu

status=0

# The lines that match $1, in the C files whose paths do not begin with a match of $2.
lines_outside() {
  grep -rnE --include='*.c' --include='*.h' -e "$1" src | grep -vE "^($2)" || true
}

# Fails with the rule $1 if there are any lines in $2.
refuse() {
  [ -z "$2" ] || { printf 'parprim: %s:\n%s\n' "$1" "$2" >&2 && status=1; }
}

include='#[[:space:]]*include[[:space:]]*'
start='(^|[^[:alnum:]_])'

isa_headers='[a-z0-9]*intrin\.h|arm_[a-z0-9]+\.h|cpuid\.h'
isa_macros='__(AVX|SSS?E|FMA|F16C|BMI|POPCNT|ARM_|aarch64|arm|x86_64|amd64|i386)'
x86='_mm(256|512)?_[a-z]|__m(128|256|512|mask)|_(pdep|pext|tzcnt|lzcnt|bzhi)_u'
builtins='__builtin_(ia32|aarch64|neon|cpu)_'
neon='v[a-z0-9_]+_[usfp](8|16|32|64)\(|(u?int|float)[0-9]+x[0-9x]+_t'

# isa.c and isa.h pick among the instruction sets at run time.
refuse 'intrinsics and tests of an instruction set belong in src/cpu/simd/' "$(lines_outside \
  "$include<($isa_headers)>|$start($isa_macros|$x86|$builtins|$neon)" \
  'src/cpu/simd/|src/cpu/isa\.[ch]:')"

# Lua's headers, and those of ISO C that ask the system nothing.
allowed='assert|ctype|errno|fenv|float|inttypes|limits|math|std[a-z]+|string|lua|lualib|lauxlib'

# os/threads.h brings pthread.h with it, so that one's names are looked for too.
refuse "the system's headers and calls belong in src/os/" "$(lines_outside \
  "$include<|$start(pthread|PTHREAD)_" src/os/ | grep -vE "<(($allowed)\.h|$isa_headers)>" || true)"

refuse 'src/os/ may include only its own headers, core/common.h and core/status.h' \
  "$(grep -rnE "$include\"" src/os | grep -vE '"(os/[a-z_]+|core/common|core/status)\.h"' || true)"

exit $status
