// What only the wrapper does. tests/c/test_rows.py holds its rows against Python's.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import test from "node:test";

import { Painfeat } from "./painfeat.mjs";

const read = (path) => readFileSync(new URL(path, import.meta.url));
const painfeat = await Painfeat.load(read("painfeat.wasm"));
const WRIST = read("../tests/stored/wrist-1.onnx");
const MEAN = { window: 10, signals: [{ rates: [4], sets: { hcf: { features: ["mean"] } } }] };
const ramp = (count) => Array.from({ length: count }, (_, sample) => 5 + sample / 1000);

test("a model tells what it takes", () => {
  const recipe = painfeat.recipeFromModel(WRIST);
  assert.deepEqual(recipe.signals, [
    { name: "EDA", unit: "µS", rateHz: 8, axes: 1, isOptional: false },
    { name: "BVP", unit: "", rateHz: 64, axes: 1, isOptional: false },
    { name: "ACC", unit: "", rateHz: 0, axes: 3, isOptional: true },
  ]);
  assert.deepEqual([recipe.windowS, recipe.classes, recipe.needsRest], [10, ["0", "1"], false]);
  assert.match(recipe.warning, /trained again/);
  assert.deepEqual([recipe.stream().delayS, recipe.stream({ delayS: 0 }).delayS], [4, 0]);
});

test("a lost sample may be null, and rows outlive the stream", () => {
  const stream = painfeat.recipeFromJson(MEAN).stream({ hopS: 20 });
  const rows = [...stream.push("EDA", ramp(120).with(90, null)), ...stream.flush()];
  stream.free();
  const said = rows.map((row) => [row.startS, row.endS, row.quality, row.canPredict]);
  assert.deepEqual(said, [[0, 10, "ok", true], [20, 30, "gap", false]]);
  assert.ok(Math.abs(rows[0].features[0] - 5.0195) < 1e-12);
});

test("a push may grow the memory", () => {
  const stream = painfeat.recipeFromJson(MEAN).stream();
  assert.equal(stream.push("EDA", new Float64Array(2_000_000).fill(NaN)).length, 49_999);
});

test("mistakes are errors, and cost nothing", () => {
  assert.throws(() => painfeat.recipeFromModel(WRIST.subarray(0, 99)), { status: -2 });
  const recipe = painfeat.recipeFromJson(MEAN);
  assert.throws(() => recipe.stream({ ratesHz: { EDA: 2 } }), /needs EDA at 4 Hz or more/);
  assert.throws(() => recipe.stream({ waitS: -1 }), /wait must be above 0/);
  assert.throws(() => recipe.stream({ restS: [0, 60] }), /a rest must be given/);
  const wrong = [32, { rateHz: {} }, { ratesHz: 32 }, { ratesHz: new Map() }, { delayS: null }];
  for (const settings of wrong) assert.throws(() => recipe.stream(settings), TypeError);
  assert.throws(() => painfeat.recipeFromModel("model.onnx"), /give the file's bytes/);
  const stream = recipe.stream();
  assert.throws(() => stream.push("GSR", [5]), /the signals are EDA, not GSR/);
  for (const samples of [5, "5", ["5"]]) assert.throws(() => stream.push("EDA", samples), TypeError);
  assert.equal(stream.push("EDA", ramp(56)).length, 1);
  stream.free();
  stream.free();
  assert.throws(() => stream.push("EDA", [5]), { status: -1, message: "stream is null" });
});

test("the manual's example prints what it shows", () => {
  const manual = String(read("../docs/c-library.md"));
  const block = (language) => manual.split(`\`\`\`${language}\n`)[1].split("```")[0];
  const options = { input: block("js"), cwd: new URL("..", import.meta.url), encoding: "utf8" };
  assert.equal(execFileSync("node", ["--input-type=module"], options), block("text"));
});
