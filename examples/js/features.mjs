// Prints a model's input for live samples, as a line of JSON for each window. After scripts/build-wasm:
//
//     node examples/js/features.mjs MODEL.onnx|RECIPE.json [SETTINGS] < samples
//
// A line holds one sample. With several signals it starts with a name: `EDA 5.02`, `ACC 0.1 0.9 0.2`.
// SETTINGS is JSON, such as {"ratesHz": {"ACC": 32}}.

import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

import { Painfeat } from "../../js/painfeat.mjs";

const [path, settings = "{}"] = process.argv.slice(2);
const painfeat = await Painfeat.load(readFileSync(new URL("../../js/painfeat.wasm", import.meta.url)));
const recipe = path.endsWith(".json")
  ? painfeat.recipeFromJson(readFileSync(path, "utf8"))
  : painfeat.recipeFromModel(readFileSync(path));
if (recipe.warning) console.warn(`warning: ${recipe.warning}`);
const stream = recipe.stream(JSON.parse(settings));

function print(rows) {
  for (const { startS, endS, quality, features, warning } of rows) {
    if (warning) console.warn(`warning: ${warning}`);
    const named = Object.fromEntries(stream.columns.map((name, place) => [name, features[place]]));
    console.log(JSON.stringify({ start_s: startS, end_s: endS, quality, ...named }));
  }
}

function sampleIn(word) {
  if (Number.isNaN(Number(word)) && word.toLowerCase() !== "nan") {
    throw new Error(`${word} is no number, and no name of a signal`);
  }
  return Number(word);
}

for await (const line of createInterface({ input: process.stdin })) {
  const words = line.match(/\S+/g) ?? [];
  const isNamed = recipe.signals.some((signal) => signal.name === words[0]);
  const signal = isNamed ? words.shift() : recipe.signals[0].name;
  print(stream.push(signal, words.map(sampleIn)));
}
print(stream.flush());
stream.free();
recipe.free();
