# `make test-threads` runs each check of this folder in a C host with several threads, and
# `make sanitize-threads` runs the one of rival Lua states under ThreadSanitizer.

THREAD_CHECKS := $(addprefix threads-,states forks lifetimes changes workers)
THREAD_HOST := $(BINDING_DIR)/thread-host
THREAD_HOST_SOURCES := $(wildcard spec/threads/*.c)
LUA_LIBRARY := -l$(if $(IS_LUAJIT),luajit-5.1,lua$(LUA_VERSION))

.PHONY: test-threads sanitize-threads $(THREAD_CHECKS)

test-threads: $(THREAD_CHECKS)

# Threads share out work in the same way on every instruction set, so one will do.
sanitize-threads:
	@TSAN_OPTIONS=halt_on_error=1 $(MAKE) threads-states BUILD=$(BUILD)/sanitize-threads \
	  CFLAGS='-O1 -g1 -fsanitize=thread' KERNEL_FLAGS= ISAS=baseline \
	  CPPFLAGS='-DPP_BASELINE_ONLY -DPP_SPEC_MALLOC_STATES' WARNINGS=

$(THREAD_CHECKS): threads-%: $(THREAD_HOST) $(MODULE)
	@$(LUA_ENV) $< spec.threads.$*

$(THREAD_HOST): $(THREAD_HOST_SOURCES) $(wildcard spec/threads/*.h)
	@mkdir -p $(@D)
	@$(COMPILE) -isystem $(call quote,$(LUA_INCDIR)) $(LDFLAGS) $(THREAD_HOST_SOURCES) \
	  $(LUA_LIBRARY) -o $@

$(eval $(call tidy,$(THREAD_HOST_SOURCES),threads,$(REQUIRED_FLAGS) -isystem /usr/include/lua5.4))
