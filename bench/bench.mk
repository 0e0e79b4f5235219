# The benchmark; docs/benchmarks.md has the method. It runs on LuaJIT, and some rows on Lua 5.4.
#   make bench         prints every figure
#   make bench-peers   installs NumPy, pandas, PyTorch, Highway and the other peers
#   make bench-check   runs each row once on a small input, and only checks that all sides agree
#   make bench-docs    a whole run, which also writes the manual's table and chart
# ONLY=pattern keeps the rows whose "family: name" matches that Lua pattern. BASELINE=folder races
# another built checkout instead of the peers. BENCH_PEERS=folder is where the peers are installed.

BENCH_DIR := $(BUILD)/bench
BENCH_PEERS ?= $(BENCH_DIR)/peers
BENCH_PREFIX := $(abspath $(BENCH_PEERS))
BENCH_CXX = $(CXX) -std=c++17 -O3 -march=native -fopenmp-simd -Wall -Wextra -fPIC -shared -Ibench

# Debian's are too old to be the fastest. PyPI has no Highway, and its PyTorch brings all of CUDA.
BENCH_PACKAGES := python=3.13 numpy=2.5.4 pytorch-cpu=2.14.1 libhwy=1.4.0
BENCH_PYPI_PACKAGES := xgboost-cpu==3.4.1 scikit-learn==1.10.0 numexpr==2.14.2 pandas==3.0.6
# FBGEMM is on PyPI only, and each release is built for one of PyTorch's: 1.9 for 2.14.
BENCH_FBGEMM := fbgemm-gpu-cpu==1.9.0

# FBGEMM is installed last, so it is the sign that all are there.
BENCH_HAS_PEERS := $(wildcard $(BENCH_PREFIX)/lib/python3*/site-packages/fbgemm_gpu)
BENCH_LIBRARIES := $(BENCH_DIR)/libpeers.so $(if $(BENCH_HAS_PEERS),$(BENCH_DIR)/libhighway.so)
BENCH_LUA54_INCDIR := /usr/include/lua5.4
BENCH_LUA54 = $(if $(wildcard $(BENCH_LUA54_INCDIR)/lua.h),$(shell command -v lua5.4))

BENCH_RUN = $(LUA_ENV) PARPRIM_BENCH_BUILD='$(BUILD)' PARPRIM_BENCH_LUA54='$(BENCH_LUA54)' \
  PARPRIM_BENCH_PEERS='$(if $(BENCH_HAS_PEERS),$(BENCH_PREFIX))' $(LUA) bench/run.lua
BENCH_ONLY = $(call quote,$(value ONLY))

.PHONY: bench bench-check bench-docs bench-peers bench-build

bench: bench-build
	@$(BENCH_RUN) $(if $(BASELINE),baseline $(BENCH_ONLY) $(call quote,$(BASELINE)),time $(BENCH_ONLY))

bench-check: bench-build
	@$(BENCH_RUN) check $(BENCH_ONLY)

bench-docs: bench-build
	@$(BENCH_RUN) docs $(BENCH_ONLY)

# In turn, as both Luas share objects; LUA's comes last, as .busted takes the latest build.
bench-build: $(BENCH_LIBRARIES)
	@test -z '$(BENCH_LUA54)' || $(MAKE) build LUA=lua5.4 LUA_INCDIR=$(BENCH_LUA54_INCDIR) >&2
	@$(MAKE) build >&2

BENCH_OBJECTS := $(patsubst bench/peers/%.cpp,$(BENCH_DIR)/%.o,$(wildcard bench/peers/*.cpp))

$(BENCH_DIR)/%.o: bench/peers/%.cpp bench/peers/work.hpp bench/bench.mk
	@echo '#include <boost/version.hpp>' | $(CXX) -E -dM -x c++ - 2>/dev/null \
	  | awk '$$2 == "BOOST_VERSION" && $$3 >= 108100 { found = 1 } END { exit !found }' \
	  || { echo 'The benchmark needs a C++ compiler and Boost 1.81 or later.' \
	    'On Debian: apt-get install g++ libboost1.81-dev' >&2; exit 1; }
	@mkdir -p $(@D)
	@echo '  CXX $<' >&2
	@$(BENCH_CXX) -c $< -o $@

# Or the compiler would leave square roots and some choices unvectorised.
$(BENCH_DIR)/expression.o: BENCH_CXX += -fno-math-errno -fno-trapping-math

$(BENCH_DIR)/libpeers.so: $(BENCH_OBJECTS)
	@$(BENCH_CXX) $^ -o $@

$(BENCH_DIR)/libhighway.so: bench/peers/installed/highway.cpp bench/peers/work.hpp bench/bench.mk \
  $(BENCH_HAS_PEERS)
	@mkdir -p $(@D)
	@echo '  CXX $<' >&2
	@$(BENCH_CXX) -isystem '$(BENCH_PREFIX)/include' $< -L'$(BENCH_PREFIX)/lib' \
	  -Wl,-rpath,'$(BENCH_PREFIX)/lib' -lhwy_contrib -lhwy -o $@

bench-peers:
	@command -v micromamba >/dev/null \
	  || { echo 'make bench-peers installs from conda-forge, and needs micromamba.' >&2; exit 1; }
	micromamba create --yes --quiet --prefix '$(BENCH_PREFIX)' --override-channels \
	  --channel conda-forge $(BENCH_PACKAGES)
	'$(BENCH_PREFIX)/bin/python' -m pip install --quiet $(BENCH_PYPI_PACKAGES)
	'$(BENCH_PREFIX)/bin/python' -m pip install --quiet --no-deps $(BENCH_FBGEMM)
