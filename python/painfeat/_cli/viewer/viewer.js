// Shows one sheet at a time, and answers the mouse and the keys.

const byId = (id) => document.getElementById(id);
const stored = (id) => JSON.parse(byId(id).textContent);
const say = (text) => { byId("status").textContent = text; };
const rounded = (seconds, digits = 6) => Number(seconds.toFixed(digits));
const during = ({ start, end }) => (start < end ? `${rounded(start, 2)} to ${rounded(end, 2)} s` : `${rounded(start, 3)} s`);
const secondsPerPixel = (panel) => (view.end - view.start) / panel.pixels;
const tool = () => document.querySelector("[name=tool]:checked").value;
// In pixels: how near to a peak a click must be, and how far it may slip without being a drag.
const CLICK_REACH = 10, CLICK_SLIP = 4;
const REASONS = {
  gap: "samples are missing", flat: "the sensor is not measuring", clipped: "it ran into the end of the sensor's range",
  out_of_range: "no skin has such values", jump: "it steps further than a body can", hum: "it has mains hum",
  artefact: "its artefacts cannot be repaired", no_beats: "its beats are not alike", rejected: "a correction rejects it",
  motion: "the pulse may be the arm's rhythm",
};

const chooser = byId("sheets");
const summaries = document.querySelectorAll("main section");
const table = new Table(stored("table"), refresh);
const panels = []; // They are used again for each sheet.
let sheet, contents, flags, chosenFlag, view, drag, pendingFrame;

async function openSheet(index) {
  if (index < 0 || index >= chooser.length) return;
  chooser.selectedIndex = index;
  const next = stored(`sheet-${index}`);
  const signals = next.panels.flatMap((panel) => panel.signals);
  await Promise.all(signals.map(async (signal) => { signal.values = await unpack(signal.samples); }));
  if (chooser.selectedIndex !== index) return; // Another was chosen meanwhile.
  if (next.recording !== sheet?.recording) view = { start: next.start, end: next.end };
  sheet = next;
  flags = signals.flatMap(({ name, flags }) => flags.map(([start, end, text]) => ({ name, start, end, text, type: "flag" })));
  flags.sort((a, b) => a.start - b.start);
  chosenFlag = -1;
  byId("flags").replaceChildren(...flags.map((flag, i) => listItem(`${flag.name}: ${flag.text}`, during(flag), () => showFlag(i))));
  byId("flag-count").textContent = flags.length;
  byId("summary").replaceChildren(summaries[sheet.recording].cloneNode(true));
  say(sheet.panels.length ? "" : "This has no signal to draw. The summary below says why.");
  refresh();
  await Promise.all(panels.map((panel) => panel.ready));
  document.body.dataset.sheet = index;
}

// Works out what the panels and lists hold, after the sheet or the table has changed.
function refresh() {
  const corrections = table.of(sheet.recording);
  contents = sheet.panels.flatMap((panel) => contentsOf(panel, corrections));
  while (panels.length < contents.length) panels.push(new Panel(byId("panels"), mouse));
  panels.forEach((panel, i) => {
    panel.content = contents[i] && { ...contents[i], isFirst: i === 0, isLast: i === contents.length - 1 };
    panel.element.hidden = !panel.content;
    panel.element.classList.toggle("last", i === contents.length - 1);
    panel.element.style.setProperty("--share", contents[i]?.removal ? 3 : 2);
  });
  corrections.sort((a, b) => a.start - b.start);
  byId("corrections").replaceChildren(...corrections.map((correction) => {
    const title = `${correction.signals?.join(", ") ?? "All signals"}: ${correction.action.replace("_", " ")}`;
    const item = listItem(title, during(correction), () => reveal(correction));
    const remove = Object.assign(element("button", "×", "delete"), { title: "Delete this correction" });
    remove.onclick = () => takeBack(correction.row);
    item.append(remove);
    return item;
  }));
  const others = table.rows.length - corrections.length;
  byId("correction-count").textContent = corrections.length + (others ? ` here, ${others} elsewhere` : "");
  byId("undo").disabled = !table.past.length;
  byId("redo").disabled = !table.future.length;
  byId("unsaved").hidden = table.isSaved;
  byId("marks").replaceChildren(
    ...flags.map((flag) => placed(element("i", "", "flag"), flag)),
    ...corrections.map((correction) => placed(element("i", "", `correction ${correction.action}`), correction)));
  setView(view.start, view.end);
}

// A panel of an ECG or a PPG has the intervals of its beats below it.
function contentsOf({ title, signals, intervals, name }, corrections) {
  const named = intervals ? [{ name, cell: name }] : signals; // A device's intervals have no samples.
  const names = named.map(({ name }) => name);
  const applying = corrections.filter((correction) => correction.signals?.some((name) => names.includes(name)) ?? true);
  const stretches = applying.filter(({ action }) => action === "reject" || action === "accept");
  const shades = [
    ...signals.flatMap(({ artefacts }) => artefacts.map(([start, end]) => ({ start, end, type: "artefact" }))),
    ...flags.filter(({ name }) => names.includes(name)),
    ...stretches.map(({ start, end, action }) => ({ start, end, type: action })),
  ];
  const removal = signals[0]?.removal;
  const peaks = removal ? correctedPeaks(signals[0], applying) : [];
  const content = { title, signals, peaks, shades, removal, editable: { signals: named, peaks } };
  if (intervals) content.intervals = intervals.map(([time, height]) => ({ time, height, type: "beat" }));
  if (removal !== "remove_beat") return [content];
  const below = { title: `${names[0]}: peak to peak (ms)`, signals: [], peaks: [], removal: null };
  return [content, { ...content, ...below, intervals: intervalsOf(peaks) }];
}

function listItem(title, time, onclick) {
  const button = Object.assign(element("button"), { onclick });
  button.append(element("span", title), element("small", time));
  const item = element("li");
  item.append(button);
  return item;
}

// Puts an element on the strip that stands for the whole recording.
function placed(mark, { start, end }) {
  const percent = (seconds) => `${(100 * seconds) / (sheet.end - sheet.start)}%`;
  Object.assign(mark.style, { left: percent(start - sheet.start), width: percent(end - start) });
  return mark;
}

function setView(start, end) {
  const length = Math.min(Math.max(end - start, 0.02), sheet.end - sheet.start);
  start = clamp((start + end - length) / 2, sheet.start, sheet.end - length);
  view = { start, end: start + length };
  placed(byId("shown"), view);
  byId("from").value = rounded(view.start, 3);
  byId("to").value = rounded(view.end, 3);
  cancelAnimationFrame(pendingFrame);
  pendingFrame = requestAnimationFrame(draw);
}

function draw() {
  for (const panel of panels.filter(({ content }) => content)) {
    const shades = [...panel.content.shades];
    if (drag?.hasMoved && tool() in SHADES && (drag.panel === panel || byId("all").checked)) shades.push(dragged());
    panel.draw({ ...panel.content, shades }, sheet.events, view);
  }
}

function move(shift, scale = 1) {
  const length = view.end - view.start;
  const middle = view.start + (0.5 + shift) * length;
  setView(middle - (scale * length) / 2, middle + (scale * length) / 2);
}

function reveal({ start, end }) {
  const margin = Math.max((end - start) / 2, 5);
  setView(start - margin, end + margin);
}

function showFlag(index) {
  byId("flags").children[chosenFlag]?.classList.remove("chosen");
  chosenFlag = index;
  const item = byId("flags").children[index];
  item.classList.add("chosen");
  byId("flags").scrollTop = item.offsetTop - byId("flags").clientHeight / 2;
  reveal(flags[index]);
  const reasons = flags[index].text.split("+").map((reason) => REASONS[reason] ?? reason);
  say(`Flag ${index + 1} of ${flags.length}, ${flags[index].name}: ${reasons.join("; ")}`);
}

// Gives the flag next to the chosen one, or to the view if that has moved away. -1 is none.
function flagBeside(step) {
  const chosen = flags[chosenFlag];
  if (chosen && chosen.end >= view.start && chosen.start <= view.end) return chosenFlag + step;
  return step > 0 ? flags.findIndex(({ end }) => end > view.start) : flags.findLastIndex(({ start }) => start < view.start);
}

// After a sheet's last flag comes the first of the next sheet that has any.
async function stepFlag(step) {
  const beside = flagBeside(step);
  if (flags[beside]) return showFlag(beside);
  for (let index = chooser.selectedIndex + step; chooser.options[index]; index += step) {
    if (chooser.options[index].dataset.flags === "0") continue;
    await openSheet(index);
    if (chooser.selectedIndex === index) showFlag(step > 0 ? 0 : flags.length - 1);
    return;
  }
  say(step > 0 ? "There is no later flag." : "There is no earlier flag.");
}

function chooseTool(name) {
  document.querySelector(`[name=tool][value=${name}]`).checked = true;
  byId("panels").dataset.tool = name;
}

function correct(signals, action, start, end = start) {
  table.add(sheet, signals, action, rounded(start), rounded(end));
  say(`${action.replace("_", " ")}: ${during({ start, end })}`);
}

function takeBack(row) {
  table.remove(row);
  say("The correction is deleted. Undo brings it back.");
}

// Says what an undo or a redo changed, as that can lie in another recording.
function travel(step, verb) {
  const before = table.rows;
  step();
  const row = before.find((each) => !table.rows.includes(each)) ?? table.rows.find((each) => !before.includes(each));
  const place = row?.places[0];
  if (!place) return;
  const where = place.recording === sheet.recording ? "" : ` in ${row.cells.file || row.cells.subject}`;
  say(`${verb}${where}: ${place.action.replace("_", " ")}, ${during(place)}`);
}

function dragged() {
  const [start, end] = [drag.from, drag.to].map((time) => clamp(time, view.start, view.end)).sort((a, b) => a - b);
  return { start, end, type: tool() };
}

function removePeak({ signals, peaks }, time, reach) {
  const peak = nearest(peaks, time, reach);
  if (!peak) say("There is no beat or response here.");
  else if (peak.row) takeBack(peak.row);
  else correct(signals, signals[0].removal, peak.time);
}

function addBeat({ signals, peaks }, time, reach) {
  if (signals[0]?.removal !== "remove_beat") return say("Only an ECG or a PPG has beats.");
  const summit = summitNear(signals[0], peaks, time, clamp(reach, 0.1, 0.25));
  if (!summit) return say("There is no peak here.");
  const known = nearest(peaks, summit, REACH.remove_beat);
  // A beat that was removed, or is not trusted, can be added all the same.
  if (known && !["removed", "unusable"].includes(known.type)) say("This peak is a beat already.");
  else correct(signals, "add_beat", summit);
}

function correctMoment(editable, time, reach) {
  const act = { remove: removePeak, add: addBeat }[tool()];
  const isTooCoarse = editable.signals[0].removal === "remove_beat" && reach > 1.5;
  if (act && isTooCoarse) say("Zoom in until you see single beats.");
  else act?.(editable, time, reach);
}

function correctStretch({ signals, peaks }, { start, end, type }) {
  const hasPeaks = signals[0].removal && peaksMeant(peaks, signals[0].removal, start, end).length;
  if (type === "reject" || type === "accept") correct(byId("all").checked ? [] : signals, type, start, end);
  else if (type === "remove" && hasPeaks) correct(signals, signals[0].removal, start, end);
  else if (type === "remove") say("There is no beat or response here.");
}

function describe(panel, time) {
  const shades = panel.content.shades.filter(({ start, end }) => start <= time && time <= end);
  const parts = [`${time.toFixed(3)} s`, ...new Set(shades.map(({ text, type }) => text ?? type))];
  const event = nearest(sheet.events, time, CLICK_REACH * secondsPerPixel(panel));
  if (event) parts.push(`event: ${event.label}`);
  byId("pointer").textContent = parts.join(" · ");
}

const mouse = {
  range: setView,
  pointerdown(panel, time, { button, clientX }) {
    if (button === 0) drag = { panel, clientX, view, from: time, to: time, hasMoved: false };
  },
  pointermove(panel, time, { buttons, clientX }) {
    describe(panel, time);
    if (!buttons) drag = null;
    if (!drag) return;
    drag.hasMoved ||= Math.abs(clientX - drag.clientX) > CLICK_SLIP;
    drag.to = time;
    const moves = tool() === "move" || tool() === "add";
    const shift = moves && drag.hasMoved ? (drag.clientX - clientX) * secondsPerPixel(panel) : 0;
    setView(drag.view.start + shift, drag.view.end + shift);
  },
  pointerup(_, time) {
    document.activeElement.blur(); // Bokeh frames a plot that has the focus.
    if (!drag) return;
    const { panel, hasMoved } = drag, stretch = dragged();
    drag = null;
    if (hasMoved && stretch.start < stretch.end) correctStretch(panel.content.editable, stretch);
    if (!hasMoved) correctMoment(panel.content.editable, time, CLICK_REACH * secondsPerPixel(panel));
    move(0);
  },
};

const commands = {
  "next-flag": () => stepFlag(1),
  "previous-flag": () => stepFlag(-1),
  "next-sheet": () => openSheet(chooser.selectedIndex + 1),
  "previous-sheet": () => openSheet(chooser.selectedIndex - 1),
  whole: () => setView(sheet.start, sheet.end),
  undo: () => travel(() => table.undo(), "Undone"),
  redo: () => travel(() => table.redo(), "Redone"),
  save: () => table.save(),
};
const keys = {
  n: commands["next-flag"], p: commands["previous-flag"], 0: commands.whole,
  ".": commands["next-sheet"], ",": commands["previous-sheet"],
  arrowleft: () => move(-0.5), arrowright: () => move(0.5),
  "+": () => move(0, 0.5), "=": () => move(0, 0.5), "-": () => move(0, 2),
  m: () => chooseTool("move"), r: () => chooseTool("reject"), a: () => chooseTool("accept"),
  x: () => chooseTool("remove"), b: () => chooseTool("add"),
  escape: () => { drag = null; chooseTool("move"); move(0); },
  "control z": commands.undo, "control y": commands.redo, "control shift z": commands.redo, "control s": commands.save,
};

for (const [id, command] of Object.entries(commands)) byId(id).onclick = command;
addEventListener("keydown", (event) => {
  const hasControl = event.ctrlKey || event.metaKey;
  if (event.altKey || (event.target.type === "number" && !hasControl)) return;
  const modifiers = event.shiftKey ? "control shift " : "control ";
  const command = keys[(hasControl ? modifiers : "") + event.key.toLowerCase()];
  if (!command) return;
  event.preventDefault();
  command();
});
addEventListener("beforeunload", (event) => { if (!table.isSaved) event.preventDefault(); });
addEventListener("resize", () => move(0));
chooser.onchange = () => openSheet(chooser.selectedIndex);
byId("tools").onchange = () => chooseTool(tool());
byId("range").onsubmit = (event) => {
  event.preventDefault();
  const [start, end] = [byId("from").valueAsNumber, byId("to").valueAsNumber];
  if (!(start < end)) return say("The start must lie before the end.");
  document.activeElement.blur();
  setView(start, end);
};
byId("overview").onclick = ({ clientX, currentTarget }) => {
  const { left, width } = currentTarget.getBoundingClientRect();
  const time = sheet.start + ((clientX - left) / width) * (sheet.end - sheet.start);
  move((time - view.start) / (view.end - view.start) - 0.5);
};
openSheet(Math.max([...chooser.options].findIndex((option) => option.dataset.panels !== "0"), 0));
