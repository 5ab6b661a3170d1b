// Builds the page from its data. All of that is set as text, and only the rows in view exist.

/**
 * @typedef {[location: number, value: string, isWritten: boolean]} Access
 * @typedef {{task: number, file: number, line: number, label: string, statement: string, effects: string,
 *   shared: Access[], fails: boolean, repeats: boolean}} Step
 * @typedef {{extent: string, tasks: string[], locations: string[], steps: Step[], culprits: [string, string][],
 *   files: Record<number, {name: string, text: string}>}} Trace
 * @typedef {{verdict: string, headline: string, facts: [string, string][], warning: ?string, trace?: Trace}} Result
 */

const STEP_HEIGHT = 38;
const LINE_HEIGHT = 18;
const HEADING_HEIGHT = 27;
const NUMBER_WIDTH = 52;
const MIN_COLUMN = 190;
/** With more locations than this, those that were used last are shown. */
const MAX_LOCATIONS = 200;

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} tag @param {string} className @param {(Node | string)[]} children */
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/**
 * Fills `rows` with those that its scroller shows, now and whenever that changes. Returns a way to draw them again.
 * @param {HTMLElement} rows @param {number} height @param {() => number} count
 * @param {(index: number) => HTMLElement} make
 */
function windowed(rows, height, count, make) {
  const scroller = /** @type {HTMLElement} */ (rows.parentElement);
  const draw = () => {
    rows.style.height = `${count() * height}px`;
    const first = Math.max(0, Math.floor(scroller.scrollTop / height) - 2);
    const length = Math.min(count() - first, Math.ceil(scroller.clientHeight / height) + 4);
    const placed = Array.from({ length }, (_, offset) => {
      const row = make(first + offset);
      Object.assign(row.style, { top: `${(first + offset) * height}px`, height: `${height}px` });
      return row;
    });
    rows.replaceChildren(...placed);
  };
  scroller.addEventListener("scroll", draw);
  new ResizeObserver(draw).observe(scroller);
  return draw;
}

/** The least change of `offset` that brings a stretch into a view of length `size`.
 * @param {number} offset @param {number} size @param {number} start @param {number} length */
const revealing = (offset, size, start, length) => Math.min(start, Math.max(offset, start + length - size));

/** Each location's value after step `last`, and what it was if that step wrote it.
 * @param {Step[]} steps @param {number} last */
function stateAfter(steps, last) {
  /** @type {Map<number, {value: string, before?: string, isWritten: boolean}>} */
  const state = new Map();
  for (let index = 0; index <= last; index++) {
    for (const [location, value, writes] of steps[index].shared) {
      const old = state.get(location);
      const isWritten = index === last && (writes || old?.isWritten === true);
      state.delete(location);
      state.set(location, { value, isWritten, before: old?.isWritten ? old.before : old?.value });
    }
  }
  return [...state].slice(-MAX_LOCATIONS).sort(([a], [b]) => a - b);
}

/** @param {Trace} trace */
function showTrace({ extent, tasks, locations, steps, files, culprits }) {
  byId("trace").hidden = false;
  byId("culprits").append(...culprits.map(([what, where]) => element("li", "", what, element("span", "", where))));
  const [stepView, codeView] = [byId("steps"), byId("code")];
  const running = [...new Set(steps.map((step) => step.task))].sort((a, b) => a - b);
  const columns = new Map(running.map((task, column) => [task, column]));
  const width = Math.max(MIN_COLUMN, Math.floor((stepView.clientWidth - NUMBER_WIDTH - 20) / running.length));
  const lines = new Map(Object.entries(files).map(([id, file]) => [Number(id), file.text.split("\n")]));
  let current = steps.length - 1;

  /** @param {HTMLElement} cell @param {number} column */
  const coloured = (cell, column) => {
    cell.style.setProperty("--hue", `${(250 + 137 * column) % 360}`);
    return cell;
  };
  stepView.style.setProperty("--column", `${width}px`);
  for (const [task, column] of columns) byId("tasks").append(coloured(element("div", "task", tasks[task]), column));

  const isSwitch = (/** @type {number} */ index) => index > 0 && steps[index - 1].task !== steps[index].task;
  const drawSteps = windowed(byId("rows"), STEP_HEIGHT, () => steps.length, (index) => {
    const { task, label, statement, effects, fails, repeats } = steps[index];
    const column = columns.get(task) ?? 0;
    const code = element("div", "", element("span", "label", label), statement);
    const cell = coloured(element("div", "step", code, element("div", "effects", effects || " ")), column);
    cell.style.marginLeft = `${column * width}px`;
    const row = element("div", "row", element("div", "number", `${repeats ? "↻ " : ""}${index + 1}`), cell);
    row.classList.toggle("switch", isSwitch(index));
    row.classList.toggle("current", index === current);
    row.classList.toggle("fails", fails);
    row.classList.toggle("cycle", repeats && !steps[index - 1]?.repeats);
    row.title = `${tasks[task]}: ${statement}\n${effects}`;
    row.addEventListener("click", () => goTo(index));
    return row;
  });
  const source = () => lines.get(steps[current].file) ?? [];
  const drawSource = windowed(byId("lines"), LINE_HEIGHT, () => source().length, (index) => {
    const className = index + 1 === steps[current].line ? "row current" : "row";
    return element("div", className, element("span", "number", `${index + 1}`), source()[index]);
  });

  /** @param {number} index */
  function goTo(index) {
    current = Math.max(0, Math.min(steps.length - 1, index));
    const step = steps[current];
    byId("position").textContent = `step ${current + 1} of ${extent}${step.repeats ? "; it repeats for ever" : ""}`;
    byId("detail").textContent = [tasks[step.task], step.statement, step.effects].filter(Boolean).join(" · ");
    byId("file").textContent = files[step.file].name;
    // Each list needs its height before it can scroll.
    drawSteps();
    drawSource();
    const left = (columns.get(step.task) ?? 0) * width;
    stepView.scrollTop = revealing(stepView.scrollTop, stepView.clientHeight - HEADING_HEIGHT, current * STEP_HEIGHT, STEP_HEIGHT);
    stepView.scrollLeft = revealing(stepView.scrollLeft, stepView.clientWidth, left, NUMBER_WIDTH + width);
    codeView.scrollTop = step.line * LINE_HEIGHT - codeView.clientHeight / 2;
    drawSteps();
    drawSource();

    const values = stateAfter(steps, current).map(([location, { value, before, isWritten }]) => {
      const shown = isWritten && before !== undefined ? `${before} → ${value}` : value;
      return element("tr", isWritten ? "changed" : "", element("td", "", locations[location]), element("td", "", shown));
    });
    byId("values").replaceChildren(...values);
    document.querySelector(".changed")?.scrollIntoView({ block: "nearest" });
  }

  /** @type {Record<string, () => number>} */
  const moves = {
    ArrowDown: () => current + 1,
    ArrowUp: () => current - 1,
    j: () => current + 1,
    k: () => current - 1,
    PageDown: () => current + 20,
    PageUp: () => current - 20,
    ArrowRight: () => steps.findIndex((_, index) => index === steps.length - 1 || (index > current && isSwitch(index))),
    ArrowLeft: () => steps.findLastIndex((_, index) => index < current && isSwitch(index)),
    Home: () => 0,
    End: () => steps.length - 1,
  };
  document.addEventListener("keydown", (event) => {
    if (!Object.hasOwn(moves, event.key) || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    goTo(moves[event.key]());
  });
  goTo(Number(location.hash.slice(1)) - 1 >= 0 ? Math.floor(Number(location.hash.slice(1))) - 1 : current);
}

/** @type {Result} */
const report = JSON.parse(byId("data").textContent ?? "");
document.title = `seqc: ${report.verdict}: ${report.headline}`;
Object.assign(byId("verdict"), { textContent: `${report.verdict}:`, className: report.verdict });
byId("headline").textContent = report.headline;
const warnings = report.warning ? [["warning", report.warning]] : [];
for (const [name, value] of [...report.facts, ...warnings]) {
  byId("facts").append(element("dt", "", name), element("dd", "", value));
}
if (report.trace) showTrace(report.trace);
