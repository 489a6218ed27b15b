// A signal's samples, and its beats or responses as the corrections leave them.

// How far from a peak, in seconds, a correction may name it. The core has the same limits.
const REACH = { remove_beat: 0.15, remove_response: 1 };
const SAME_BEAT = 0.1;

// Undoes `_packed` of sheets.py.
async function unpack(text) {
  const binary = atob(text);
  const deflated = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) deflated[i] = binary.charCodeAt(i);
  const stream = new Blob([deflated]).stream().pipeThrough(new DecompressionStream("deflate"));
  const planes = new Uint8Array(await new Response(stream).arrayBuffer());
  const count = planes.length / 4;
  const bytes = new Uint8Array(planes.length);
  for (let plane = 0; plane < 4; plane++) {
    for (let i = 0; i < count; i++) bytes[4 * i + plane] = planes[plane * count + i];
  }
  return new Float32Array(bytes.buffer);
}

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const sampleAt = (signal, time) => clamp(Math.round((time - signal.start) * signal.fs), 0, signal.values.length - 1);
const timeOf = (signal, sample) => signal.start + sample / signal.fs;
const heightAt = (signal, time) => signal.offset + signal.values[sampleAt(signal, time)];

// Gives the line from start to end. With many samples to a pixel, their extremes look the same.
function lineOf(signal, start, end, pixels) {
  const first = Math.max(sampleAt(signal, start) - 1, 0);
  const after = Math.min(sampleAt(signal, end) + 2, signal.values.length);
  const step = Math.max(1, Math.floor((after - first) / pixels));
  const xs = [], ys = [];
  for (let from = first; from < after; from += step) {
    let low = Infinity, high = -Infinity;
    for (let i = from, to = Math.min(from + step, after); i < to; i++) {
      if (signal.values[i] < low) low = signal.values[i];
      if (signal.values[i] > high) high = signal.values[i];
    }
    const isRising = signal.values[from] - low < high - signal.values[from];
    for (const value of isRising ? [low, high] : [high, low]) {
      xs.push(timeOf(signal, from));
      ys.push(Number.isFinite(value) ? signal.offset + value : NaN);
    }
  }
  return { xs, ys };
}

function nearest(peaks, time, reach) {
  let best;
  for (const peak of peaks) {
    const distance = Math.abs(peak.time - time);
    if (distance <= reach) [best, reach] = [peak, distance];
  }
  return best;
}

// Gives -1 if the beats that were found nearby lie below their surroundings, and else 1.
function polarityNear(signal, peaks, time) {
  const distance = (peak) => Math.abs(peak.time - time);
  const votes = peaks.toSorted((a, b) => distance(a) - distance(b)).slice(0, 9).map(({ time }) =>
    Math.sign(2 * heightAt(signal, time) - heightAt(signal, time - 0.1) - heightAt(signal, time + 0.1)) || 0);
  return votes.reduce((a, b) => a + b, 0) < 0 ? -1 : 1;
}

// Gives the time of the highest summit within reach, or of the deepest if the beats point down.
function summitNear(signal, peaks, time, reach) {
  const polarity = polarityNear(signal, peaks, time);
  const height = (i) => polarity * signal.values[i];
  let best;
  for (let i = sampleAt(signal, time - reach); i <= sampleAt(signal, time + reach); i++) {
    const isSummit = height(i) > height(i - 1) && height(i) >= height(i + 1);
    if (isSummit && (best === undefined || height(i) > height(best))) best = i;
  }
  return best && timeOf(signal, best);
}

// As in the core, a removal means the peaks in its stretch, or the responses that rise in it.
// If there is none, a moment means the nearest one within reach.
function peaksMeant(peaks, action, start, end) {
  const overlap = ({ time, onset = time }) => Math.min(time, end) - Math.max(onset, start);
  const within = peaks.filter((peak) => overlap(peak) >= (action === "remove_response" ? 0.1 : 0));
  if (within.length || end - start > REACH[action]) return within;
  const distance = (peak) => 1e-3 * Math.abs(peak.time - end) - overlap(peak);
  const near = peaks.filter((peak) => overlap(peak) >= -REACH[action]);
  return near.sort((a, b) => distance(a) - distance(b)).slice(0, 1);
}

// A peak that a correction has added or removed has that correction's `row`.
function correctedPeaks(signal, corrections) {
  let peaks = signal.peaks.map(([time, type, onset]) => ({ time, type, onset }));
  for (const { action, start, end, row } of corrections) {
    if (action !== signal.removal) continue;
    for (const peak of peaksMeant(peaks, action, start, end)) Object.assign(peak, { type: "removed", row });
  }
  for (const { action, start, end, row } of corrections) {
    if (action !== "add_beat" || signal.removal !== "remove_beat") continue;
    const added = (start + end) / 2;
    // It takes the place of a beat that was found there.
    peaks = peaks.filter(({ time, type }) => type === "removed" || Math.abs(time - added) > SAME_BEAT);
    peaks.push({ time: added, type: "added", row });
  }
  return peaks.sort((a, b) => a.time - b.time);
}

function intervalsOf(peaks) {
  const beats = peaks.filter(({ type }) => type !== "removed");
  return beats.slice(1).map(({ time, type }, i) => ({
    time,
    height: 1000 * (time - beats[i].time),
    type: beats[i].type === "unusable" ? "unusable" : type,
  }));
}
