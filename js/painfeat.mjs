// painfeat's C interface as WebAssembly, for browsers and Node. It is no medical device.
// The offsets here are those of the structs in rust/c/include/painfeat.h, with 32-bit pointers.

/**
 * One signal that a stream takes.
 * @typedef {object} Signal
 * @property {string} name
 * @property {string} unit The unit that its samples must have, or "".
 * @property {number} rateHz The rate that it had in training, or 0.
 * @property {number} axes 1, or 3 for an acceleration.
 * @property {boolean} isOptional True for the acceleration that only checks a pulse.
 */

/**
 * What a stream does otherwise than its recipe says.
 * @typedef {object} Settings
 * @property {Record<string, number>} [ratesHz] By signal. Give the optional one a rate to push it.
 * @property {number} [hopS] The seconds from one window's start to the next.
 * @property {number} [delayS] The seconds to wait after a window's end.
 * @property {number} [waitS] The seconds that a signal may be silent before it is "missing".
 * @property {[number, number]} [restS] The start and the end of a rest, for a recipe that needs one.
 */

/**
 * One window.
 * @typedef {object} Row
 * @property {number} startS
 * @property {number} endS
 * @property {string} quality "ok", or reasons such as "EDA_gap+BVP_no_beats".
 * @property {Float64Array} features The calibrated input of the model's graph.
 * @property {boolean} canPredict Whether to run the model on them.
 * @property {string | null} warning A doubt about the samples' unit or the windows' length.
 */

const POINTER = 4;
const SIGNAL_BYTES = 24;
const SETTINGS_BYTES = 56;
// No result is larger.
const RESULT_BYTES = 48;
const ROW = 1;

/** An error of the library, with the status that the C header lists. */
export class PainfeatError extends Error {
  /** @param {string} message @param {number} status */
  constructor(message, status) {
    super(message);
    this.name = "PainfeatError";
    this.status = status;
  }
}

/** The module's functions and memory. */
class Module {
  /** @param {WebAssembly.Instance} instance */
  constructor(instance) {
    this.memory = /** @type {WebAssembly.Memory} */ (instance.exports.memory);
    this.c = /** @type {Record<string, (...values: number[]) => number>} */ (instance.exports);
    /** Where functions write their results. */
    this.result = this.allocate(RESULT_BYTES);
  }

  /** Any call can grow the memory, which ends all views of it. So none is kept. */
  view(pointer = this.result) {
    return new DataView(this.memory.buffer, pointer);
  }

  /** @param {number} bytes */
  allocate(bytes) {
    const pointer = bytes < 2 ** 31 ? this.c.painfeat_allocate(bytes) >>> 0 : 0;
    if (!pointer) throw new RangeError(`no memory for ${bytes} bytes`);
    return pointer;
  }

  /** @param {number} status */
  check(status) {
    if (status < 0) throw new PainfeatError(this.text(this.c.painfeat_last_error() >>> 0), status);
    return status;
  }

  /** @param {number} pointer */
  text(pointer) {
    const bytes = new Uint8Array(this.memory.buffer, pointer);
    return new TextDecoder().decode(bytes.subarray(0, bytes.indexOf(0)));
  }

  /** @param {number} pointer @param {number} count */
  texts(pointer, count) {
    return Array.from(new Uint32Array(this.memory.buffer, pointer, count), (at) => this.text(at));
  }

  /**
   * Makes a call with a pointer to a copy of some data, and gives its status.
   * @param {ArrayBufferView} data @param {(pointer: number) => number} call
   */
  callWith(data, call) {
    const pointer = this.allocate(data.byteLength);
    try {
      const bytes = new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
      new Uint8Array(this.memory.buffer).set(bytes, pointer);
      return this.check(call(pointer));
    } finally {
      this.c.painfeat_release(pointer, data.byteLength);
    }
  }
}

/** The library. `Painfeat.load` gives one. */
export class Painfeat {
  #module;

  /** @private @param {WebAssembly.Instance} instance */
  constructor(instance) {
    this.#module = new Module(instance);
  }

  /** @param {BufferSource} wasm The bytes of painfeat.wasm. */
  static async load(wasm) {
    return new Painfeat((await WebAssembly.instantiate(wasm)).instance);
  }

  /**
   * Reads the recipe of a model, and checks its checksum.
   * @param {Uint8Array | ArrayBuffer} file The bytes of its ONNX file.
   */
  recipeFromModel(file) {
    if (!(file instanceof Uint8Array || file instanceof ArrayBuffer)) {
      throw new TypeError("give the file's bytes, as a Uint8Array or an ArrayBuffer");
    }
    return this.#open(new Uint8Array(file), this.#module.c.painfeat_recipe_from_model);
  }

  /**
   * Reads a recipe that has no model.
   * @param {string | object} recipe JSON, or what that stands for.
   */
  recipeFromJson(recipe) {
    const text = typeof recipe === "string" ? recipe : JSON.stringify(recipe);
    return this.#open(new TextEncoder().encode(text), this.#module.c.painfeat_recipe_from_json);
  }

  /** @param {Uint8Array} bytes @param {(...values: number[]) => number} open */
  #open(bytes, open) {
    const module = this.#module;
    module.callWith(bytes, (pointer) => open(pointer, bytes.length, module.result));
    return new Recipe(module, module.view().getUint32(0, true));
  }
}

/** What to measure, and how. It serves any number of streams, until it is freed. */
export class Recipe {
  #module;
  #pointer;

  /** @internal @param {Module} module @param {number} pointer */
  constructor(module, pointer) {
    this.#module = module;
    this.#pointer = pointer;
    module.check(module.c.painfeat_recipe_info(pointer, module.result));
    const info = module.view();
    const [signals, signalCount, classes, classCount, warning] = [16, 20, 24, 28, 32].map((at) =>
      info.getUint32(at, true),
    );
    this.windowS = info.getFloat64(0, true);
    this.hopS = info.getFloat64(8, true);
    /** @type {Signal[]} */
    this.signals = Array.from({ length: signalCount }, (_, number) => {
      const signal = module.view(signals + number * SIGNAL_BYTES);
      return {
        name: module.text(signal.getUint32(0, true)),
        unit: module.text(signal.getUint32(POINTER, true)),
        rateHz: signal.getFloat64(8, true),
        axes: signal.getUint32(16, true),
        isOptional: Boolean(signal.getUint8(20)),
      };
    });
    /** The labels that the graph's prediction is an index of. A regression has none. */
    this.classes = module.texts(classes, classCount);
    /** Names any columns whose values have changed since the model was trained. */
    this.warning = warning ? module.text(warning) : null;
    /** Whether a stream needs `restS`. */
    this.needsRest = Boolean(info.getUint8(36));
  }

  /**
   * Starts one subject's stream.
   * @param {Settings} settings
   */
  stream(settings = {}) {
    const { ratesHz = {}, hopS = 0, delayS, waitS = 0, restS = [0, 0] } = checked(settings);
    const module = this.#module;
    const rates = new Float64Array(this.signals.length);
    for (const [name, rate] of Object.entries(ratesHz)) rates[numberOf(this.signals, name)] = rate;
    const struct = new DataView(new ArrayBuffer(SETTINGS_BYTES));
    const seconds = [hopS, delayS ?? 0, waitS, restS[0], restS[1]];
    seconds.forEach((value, place) => struct.setFloat64(8 * place, value, true));
    struct.setUint32(44, rates.length, true);
    struct.setUint8(48, Number(delayS !== undefined));
    module.callWith(rates, (ratesAt) => {
      struct.setUint32(40, ratesAt, true);
      return module.callWith(struct, (structAt) =>
        module.c.painfeat_stream_new(this.#pointer, structAt, module.result),
      );
    });
    return new Stream(module, module.view().getUint32(0, true), this.signals);
  }

  /** Gives its memory back. Its streams go on without it. */
  free() {
    this.#module.c.painfeat_recipe_free(this.#pointer);
    this.#pointer = 0;
  }
}

/** One subject's signals, until it is freed. */
export class Stream {
  #module;
  #pointer;
  #signals;

  /** @internal @param {Module} module @param {number} pointer @param {Signal[]} signals */
  constructor(module, pointer, signals) {
    this.#module = module;
    this.#pointer = pointer;
    this.#signals = signals;
    module.check(module.c.painfeat_stream_info(pointer, module.result));
    const info = module.view();
    /** The seconds of signal from a window's end to its row. */
    this.delayS = info.getFloat64(0, true);
    /** The names of a row's features. */
    this.columns = module.texts(info.getUint32(8, true), info.getUint32(12, true));
  }

  /**
   * Takes a signal's next samples, and gives the rows that fall due. Push NaN for a lost sample, and
   * an acceleration as x, y, z, x, y, z, ... All signals must start at the same moment.
   * @param {string} signal Its name.
   * @param {ArrayLike<number>} samples
   */
  push(signal, samples) {
    const number = numberOf(this.#signals, signal);
    const values = asDoubles(samples);
    this.#module.callWith(values, (pointer) =>
      this.#module.c.painfeat_push(this.#pointer, number, pointer, values.length),
    );
    return this.#rows();
  }

  /** Gives the rows that still wait for their delay. Nothing can be pushed after it. */
  flush() {
    this.#module.check(this.#module.c.painfeat_flush(this.#pointer));
    return this.#rows();
  }

  /** Gives its memory back. */
  free() {
    this.#module.c.painfeat_stream_free(this.#pointer);
    this.#pointer = 0;
  }

  #rows() {
    const module = this.#module;
    /** @type {Row[]} */
    const rows = [];
    while (module.check(module.c.painfeat_next_row(this.#pointer, module.result)) === ROW) {
      const row = module.view();
      const [features, quality, warning] = [16, 20, 24].map((at) => row.getUint32(at, true));
      rows.push({
        startS: row.getFloat64(0, true),
        endS: row.getFloat64(8, true),
        quality: module.text(quality),
        features: new Float64Array(module.memory.buffer, features, this.columns.length).slice(),
        canPredict: Boolean(row.getUint8(28)),
        warning: warning ? module.text(warning) : null,
      });
    }
    return rows;
  }
}

/**
 * JavaScript would pass over a misspelt setting, and the rows would be those of another rate.
 * @param {Settings} settings
 */
function checked(settings) {
  /** @type {(value: any) => boolean} */
  const isNumber = (value) => typeof value === "number";
  /** @type {(value: any) => boolean} */
  const isPlain = (value) => value?.constructor === Object;
  /** @type {Record<string, (value: any) => boolean>} */
  const tests = {
    ratesHz: (rates) => isPlain(rates) && Object.values(rates).every(isNumber),
    hopS: isNumber,
    delayS: isNumber,
    waitS: isNumber,
    restS: (times) => Array.isArray(times) && times.length === 2 && times.every(isNumber),
  };
  const example = "{ ratesHz: { EDA: 32 }, hopS: 1, delayS: 4, waitS: 10, restS: [0, 60] }";
  if (!isPlain(settings)) throw new TypeError(`the settings must be some of ${example}`);
  for (const [name, value] of Object.entries(settings)) {
    if (value !== undefined && !tests[name]?.(value)) {
      throw new TypeError(`${name} does not fit: the settings must be some of ${example}`);
    }
  }
  return settings;
}

/** @param {Signal[]} signals @param {string} name */
function numberOf(signals, name) {
  const names = signals.map((signal) => signal.name);
  if (!names.includes(name)) throw new RangeError(`the signals are ${names.join(", ")}, not ${name}`);
  return names.indexOf(name);
}

/**
 * JavaScript would make no samples of one number, and 0 of a null, which is how JSON has a lost one.
 * @param {ArrayLike<number>} samples
 */
function asDoubles(samples) {
  if (samples instanceof Float64Array) return samples;
  if (typeof samples !== "object" || samples?.length === undefined) {
    throw new TypeError("samples must be an array of numbers");
  }
  return Float64Array.from(samples, (sample) => {
    if (sample != null && typeof sample !== "number") throw new TypeError(`${sample} is no number`);
    return sample ?? NaN;
  });
}
