// The table of corrections, with undo. A row has its `cells`, ready for the file, and its `places`:
// where it acts on this page. A row for another file has none, and is saved all the same.

class Table {
  constructor({ name, columns, rows }, onChange) {
    Object.assign(this, { name, columns, rows, onChange, saved: rows, past: [], future: [] });
  }

  get isSaved() {
    const { rows, saved } = this;
    return rows.length === saved.length && rows.every((row, i) => row === saved[i]);
  }

  // Gives the corrections of one recording, each with its row.
  of(recording) {
    return this.rows.flatMap((row) =>
      row.places.filter((place) => place.recording === recording).map((place) => ({ ...place, row })));
  }

  // Adds a row for each signal. With no signal, it adds one for all.
  add(sheet, signals, action, start, end) {
    const rows = (signals.length ? signals : [null]).map((signal) => ({
      cells: { ...sheet.cells, signal: signal?.cell ?? "", start_s: start, end_s: end, action },
      places: [{ recording: sheet.recording, signals: signal && [signal.name], action, start, end }],
    }));
    this.change([...this.rows, ...rows]);
  }

  remove(row) {
    this.change(this.rows.filter((other) => other !== row));
  }

  change(rows) {
    this.past.push(this.rows);
    this.future = [];
    this.rows = rows;
    this.onChange();
  }

  undo() { this.travel(this.past, this.future); }
  redo() { this.travel(this.future, this.past); }

  travel(from, to) {
    if (!from.length) return;
    to.push(this.rows);
    this.rows = from.pop();
    this.onChange();
  }

  save() {
    const quoted = (cell) => (/[",;\t\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
    const rows = this.rows.map((row) => this.columns.map(({ key }) => String(row.cells[key] ?? "")));
    const lines = [this.columns.map(({ title }) => title), ...rows].map((cells) => cells.map(quoted).join(","));
    // Without the byte order mark, Excel misreads names that are not ASCII.
    const file = new Blob(["\ufeff", lines.join("\n"), "\n"], { type: "text/csv" });
    const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: this.name });
    link.click();
    this.saved = this.rows;
    this.onChange();
  }
}
