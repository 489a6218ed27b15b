# make features                   one statically linked file; it needs cargo and a C compiler
# make predict ONNXRUNTIME=DIR    DIR has ONNX Runtime's include/ and lib/
#
# For another CPU, add TARGET=aarch64-unknown-linux-gnu CC=aarch64-linux-gnu-gcc.

ROOT := ../..
CARGO_TARGET_DIR ?= $(ROOT)/target
LIBRARY := $(CARGO_TARGET_DIR)/$(TARGET)/release/libpainfeat.a
CFLAGS ?= -O2 -std=c99 -Wall -Wextra -pedantic
LINK = $(CC) $(CFLAGS) -I$(ROOT)/rust/c/include $< $(LIBRARY) -Wl,--gc-sections -lm -lpthread -ldl

features: features.c common.h library
	$(LINK) -static -s -o $@

# ONNX Runtime's releases have the headers in include/, and conda-forge has them further down.
predict: predict.c common.h library
	$(if $(ONNXRUNTIME),,$(error give ONNXRUNTIME=DIR))
	$(LINK) -I$(ONNXRUNTIME)/include -I$(ONNXRUNTIME)/include/onnxruntime/core/session \
		-L$(ONNXRUNTIME)/lib -Wl,-rpath,$(ONNXRUNTIME)/lib -lonnxruntime -o $@

library:
	cargo rustc --release --locked --package painfeat-c --crate-type staticlib \
		--target-dir $(CARGO_TARGET_DIR) $(if $(TARGET),--target $(TARGET))

clean:
	rm -f features predict

.PHONY: library clean
