# A second link of the module's own objects, for spec/faults/faults_spec.lua. Its calls of these functions
# go through inject.c, which can make them fail.

FAILING_CALLS := malloc free mmap pthread_create write fsync close rename
FAULTY_MODULE := $(LIBRARY_DIR)/faulty/core.so

$(BINDING_DIR)/faulty/inject.o: spec/faults/inject.c | toolchain
	$(call compile,-isystem $(call quote,$(LUA_INCDIR)))

$(BINDING_DIR)/faulty/core.so: $(BINDING_DIR)/faulty/inject.o $(BINDING_OBJECTS) $(OBJECTS)
	@echo '  LD $@'
	@$(CC) $(CFLAGS) $(LDFLAGS) $(MODULE_LDFLAGS) $(FAILING_CALLS:%=-Wl,--wrap=%) $^ \
	  $(MODULE_LIBS) -o $@

.PHONY: $(FAULTY_MODULE)
$(FAULTY_MODULE): $(BINDING_DIR)/faulty/core.so
	@mkdir -p $(@D)
	@cmp -s $< $@ || { cp $< $@.$$$$ && mv -f $@.$$$$ $@; }

# With the module, so that a plain `busted` works after a plain `make`.
ifneq ($(MAKECMDGOALS),install)
build: $(FAULTY_MODULE)
endif

$(eval $(call tidy,spec/faults/inject.c,faults,$(REQUIRED_FLAGS) -isystem /usr/include/lua5.4))
