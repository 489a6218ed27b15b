# make features                   one statically linked file; it needs cargo and a C compiler
# make predict ONNXRUNTIME=DIR    with the shared library; DIR has ONNX Runtime's include/ and lib/
#
# For another CPU, add TARGET=aarch64-unknown-linux-gnu CC=aarch64-linux-gnu-gcc.

ROOT := ../..
CARGO_TARGET_DIR ?= $(ROOT)/target
BUILT := $(CARGO_TARGET_DIR)/$(if $(TARGET),$(TARGET)/)release
CFLAGS ?= -O2 -std=c99 -Wall -Wextra -pedantic
COMPILE = $(CC) $(CFLAGS) -I$(ROOT)/rust/c/include $< -o $@

features: features.c common.h staticlib
	$(COMPILE) $(BUILT)/libpainfeat.a -lm -lpthread -ldl -static -s -Wl,--gc-sections

# ONNX Runtime's releases have the headers in include/, and conda-forge has them further down.
predict: predict.c common.h cdylib
	$(if $(ONNXRUNTIME),,$(error give ONNXRUNTIME=DIR))
	$(COMPILE) -isystem $(ONNXRUNTIME)/include \
		-isystem $(ONNXRUNTIME)/include/onnxruntime/core/session \
		-L$(BUILT) -Wl,-rpath,"$$(cd $(BUILT) && pwd)" -lpainfeat \
		-L$(ONNXRUNTIME)/lib -Wl,-rpath,"$$(cd $(ONNXRUNTIME)/lib && pwd)" -lonnxruntime

# Each kind of library takes most of a minute to link, so only the one that is needed is built.
staticlib cdylib:
	cargo rustc --release --locked --package painfeat-c --crate-type $@ \
		--target-dir $(CARGO_TARGET_DIR) \
		$(if $(TARGET),--target $(TARGET) --config 'target.$(TARGET).linker="$(CC)"')

clean:
	rm -f features predict

.PHONY: staticlib cdylib clean
