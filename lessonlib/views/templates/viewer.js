// The one script of the stepper: in a widget, a saved notebook, an export and the stand-alone page.
// Python has rendered and escaped all HTML. Captured text is only ever set as textContent.
// It is shipped on one line, so every statement needs its semicolon.
const MAX_ROWS = 20; // with more, the map is drawn as hairlines on a canvas
const LABEL = 80, TOTAL = 50, APART = 22; // the map's fixed widths, as in viewer.css
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*":?|\[\]|\{\}|[[\]{},]/g; // of JSON: a string or a key, or a bracket or a comma

const joinSentences = sentences => sentences.filter(Boolean).map(text => (text.endsWith("。") ? text : `${text} `)).join("").trim();
const fill = (words, values) => words.replace(/\{(\w+)\}/g, (_, name) => values[name]);
const plain = text => text.toLowerCase().replace(/\s+/g, " ");
const pointer = (token, kind) => token.startsWith(`"\\u0000${kind} `) && token.endsWith('"') ? token.slice(12, -1) : null;
const sum = numbers => numbers.reduce((a, b) => a + b, 0);

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function ranges(numbers) {
  const starts = numbers.filter((n, at) => numbers[at - 1] !== n - 1);
  const ends = numbers.filter((n, at) => numbers[at + 1] !== n + 1);
  return starts.map((start, at) => (start === ends[at] ? start : `${start}–${ends[at]}`)).join(", ");
}

function tiled(pen, colour, points) {
  const tile = Object.assign(element("canvas", ""), { width: 6, height: 6 }), tilePen = tile.getContext("2d");
  tilePen.fillStyle = colour;
  for (const [x, y] of points) tilePen.fillRect(x, y, 1.5, 1);
  return pen.createPattern(tile, "repeat");
}

// The trace's index, and its parts: those that came with it, and those fetched from the kernel since.
class Source {
  constructor(data, askKernel) {
    Object.assign(this, { parts: {}, table: {} }, data, { askKernel });
    for (const answer of data.answers ?? []) this.take(answer);
  }

  take({ parts = {}, table }) {
    for (const kind in parts) Object.assign((this.parts[kind] ??= {}), parts[kind]);
    Object.assign(this.table, table);
  }

  async load(kind, ids) {
    const known = kind === "text" ? this.table : (this.parts[kind] ??= {});
    const missing = [...new Set(ids)].filter(id => known[id] === undefined);
    if (missing.length) this.take(await this.askKernel(kind, missing));
    return ids.map(id => known[id]);
  }

  async html(kind, ids) {
    return this.filled([null, ...(await this.load(kind, ids))]);
  }

  // A piece is HTML, a number in the table, or a form with the pieces for its blanks.
  filled(piece) {
    if (typeof piece === "string") return piece;
    if (typeof piece === "number") return this.filled(this.table[piece]);
    const [form, ...pieces] = piece, values = pieces.map(each => this.filled(each));
    return form === null ? values.join("") : this.table[form].replace(/<!\-\-(\d+)\-\->/g, (_, blank) => values[blank]);
  }

  chain(node) {
    const nodes = [];
    for (; node !== null; node = this.nodes[node][0]) nodes.push(node);
    return nodes.reverse();
  }

  cardsUpTo(node) {
    return this.chain(node).flatMap(each => this.nodes[each][1]);
  }

  // Raw JSON, with what its pointers stand for: first the request's lists, and then the long texts.
  async json(raw) {
    const pointers = (text, kind) => (text.match(TOKEN) ?? []).flatMap(token => pointer(token, kind) ?? []).map(Number);
    await this.load("node", pointers(raw, "list").flatMap(node => this.chain(node)));
    const list = node => `[${this.chain(Number(node)).map(each => this.parts.node[each]).join(",")}]`;
    const whole = raw.replace(TOKEN, token => (pointer(token, "list") ? list(pointer(token, "list")) : token));
    await this.load("text", pointers(whole, "text"));
    let depth = 0;
    const line = () => `\n${"  ".repeat(depth)}`;
    return whole.replace(TOKEN, token => {
      if (token === "{" || token === "[") depth += 1;
      if (token === "}" || token === "]") depth -= 1;
      if (["{", "[", ","].includes(token)) return token + line();
      if (token === "}" || token === "]") return line() + token;
      if (token.endsWith(":")) return `${token} `;
      return pointer(token, "text") ? JSON.stringify(this.table[pointer(token, "text")]) : token;
    });
  }

  // The cards that hold a text, each with the step where it first appears, and the requests that carry any of them.
  async search(wanted) {
    await this.load("text", this.cards.flatMap(card => card.texts));
    const holds = this.cards.map(card => (card.plain ??= plain(card.texts.map(id => this.table[id]).join(""))).includes(wanted));
    const carries = [], shows = [], notes = []; // by node: is it sent, is it in the context, and if not, why
    this.nodes.forEach(([parent, cards], node) => {
      const holders = cards.filter(card => holds[card]).map(card => this.cards[card]);
      carries[node] = carries[parent] || holders.length > 0;
      shows[node] = shows[parent] || holders.some(card => !card.note);
      notes[node] = holders.at(-1)?.note ?? notes[parent];
    });
    const firstSteps = new Map();
    this.steps.forEach(([, row, stored], step) => {
      const sent = this.rows[row].step === step ? this.rows[row].tails.filter(tail => carries[tail]) : [];
      for (const card of [...sent.flatMap(tail => this.cardsUpTo(tail)), ...stored]) {
        const text = this.cards[card].plain; // a block with and without a cache mark is one find
        if (holds[card] && !firstSteps.has(text)) firstSteps.set(text, { card, step });
      }
    });
    const requests = [], untold = [], unseen = new Map();
    for (const { number, tails, unknown } of this.rows.filter(row => row.number)) {
      if (tails.some(tail => carries[tail])) requests.push(number);
      else if (unknown) untold.push(number);
      const note = !tails.some(tail => shows[tail]) && tails.map(tail => notes[tail]).find(Boolean);
      if (note) unseen.set(note, [...(unseen.get(note) ?? []), number]);
    }
    return { finds: [...firstSteps.values()], requests, untold, unseen };
  }
}

// One bar for each request. Each column grows with its longest bar, so one scale holds throughout.
class ContextMap {
  constructor(box, source, go) {
    Object.assign(this, { source, go, box: box.querySelector(".rows"), heads: [...box.querySelectorAll(".column")] });
    this.columns = this.heads.map(head => ({ name: head.dataset.name, room: Number(head.dataset.room) }));
    this.tokens = source.cards.map(card => sum(card.shares.map(([, tokens]) => tokens)));
    this.lengths = [];
    this.outside = []; // by node, the tokens that are sent but not in the context
    source.nodes.forEach(([parent, cards], node) => {
      this.lengths[node] = (this.lengths[parent] ?? 0) + this.size(cards);
      this.outside[node] = (this.outside[parent] ?? 0) + sum(cards.map(card => source.cards[card].out?.[1] ?? 0));
    });
    new ResizeObserver(() => this.canvas && this.paint()).observe(this.box);
  }

  size(cards) {
    return sum(cards.map(card => this.tokens[card]));
  }

  length(row, column) {
    const { name } = this.columns[column];
    if (name === "unseen") return sum(row.tails.map(tail => this.outside[tail] ?? 0));
    return (name === "unknown" ? row.unknownTokens : this.lengths[row.tails[column]]) ?? 0;
  }

  total(row) {
    return Math.round(sum(row.tails.map(tail => this.lengths[tail] ?? 0)) + (row.unknownTokens ?? 0)).toLocaleString("en");
  }

  segments(row, column, stored = []) {
    const { source } = this, { name } = this.columns[column];
    if (name === "unknown") return row.unknownTokens ? [{ tokens: row.unknownTokens, look: "unknown" }] : [];
    if (name === "unseen") {
      const cards = row.tails.filter(tail => this.outside[tail]).flatMap(tail => source.cardsUpTo(tail));
      return cards.filter(card => source.cards[card].out).map(card => {
        const [author, tokens] = source.cards[card].out;
        return { card, author, tokens, look: "hatched" };
      });
    }
    const sent = source.cardsUpTo(row.tails[column]);
    return [...sent, ...(column === 2 ? stored : [])].flatMap((card, at) => {
      const { shares, marked, note, out } = source.cards[card];
      const ends = marked || (row.marksEnd && column === 2 && at === sent.length - 1);
      const look = at >= sent.length || !row.number ? "unsent" : note && !out ? "hatched" : "";
      return shares.map(([author, tokens], n) => ({ card, author, tokens, look, marked: ends && n === shares.length - 1 }));
    }).filter(segment => segment.tokens || segment.marked);
  }

  layOut(steps) {
    const { source } = this;
    this.rows = [...new Set(steps.map(step => source.rows[source.steps[step][1]]))];
    this.widths = this.columns.map(() => 0);
    for (const [, row, stored] of steps.map(step => source.steps[step])) {
      const length = column => this.length(source.rows[row], column) + (column === 2 ? this.size(stored) : 0);
      this.widths = this.widths.map((width, column) => Math.max(width, length(column)));
    }
    this.heads.forEach((head, column) => (head.style.flex = this.flex(column)));
    this.canvas = this.rows.length > MAX_ROWS ? element("canvas", "") : null;
    if (!this.canvas) return this.box.replaceChildren(...this.rows.map(row => this.draw(row, false)));
    this.cursor = element("div", "cursor");
    this.box.replaceChildren(this.canvas, this.cursor);
    this.canvas.onclick = event => this.clicked(event.offsetX, event.offsetY);
    this.paint();
  }

  show(step) {
    const [, current, stored] = this.source.steps[step], now = this.source.rows[current];
    if (!this.canvas) return this.showRows(now, stored, step);
    this.cursor.style.top = `${(100 * (this.rows.indexOf(now) + 0.5)) / this.rows.length}%`;
    const total = element("span", "total", this.total(now)), unseen = this.heads.find(head => head.matches(".unseen"));
    total.style.marginRight = unseen ? `${unseen.offsetWidth + 12}px` : "";
    this.cursor.replaceChildren(element("span", "label", now.label), total);
  }

  // A step changes the bars of two rows at most, and drawing all of them anew would make it slow.
  showRows(now, stored, step) {
    const lines = this.box.children;
    this.rows.forEach((row, at) => {
      if (row === now || lines[at].matches(".current")) lines[at].replaceWith(this.draw(row, row === now, stored, step));
      lines[at].classList.toggle("later", row.step > step);
    });
  }

  flex(column) {
    return `${this.widths[column]} 0 ${this.columns[column].room}px`;
  }

  span({ card, author, tokens, look, marked }, width) {
    const { authors, cards, words } = this.source, values = { author: authors[author]?.name, tokens: Math.round(tokens) };
    const label = element("i", "");
    label.dataset.author = values.author;
    const span = element("span", `${look} ${marked ? "marked" : ""}`, look === "unknown" ? "?" : label);
    span.style.cssText = `width:${(100 * tokens) / (width || 1)}%;--rgb:${authors[author]?.rgb}`;
    span.title = look === "unknown" ? fill(words.unknown, values) : [fill(words.segment, values), cards[card].note ?? []].flat().join(", ");
    return span;
  }

  draw(row, isCurrent, stored, step) {
    const { source } = this;
    const columns = this.columns.map(({ name, room }, column) => {
      const bar = element("div", "bar");
      for (const segment of this.segments(row, column, isCurrent ? stored : [])) {
        bar.appendChild(this.span(segment, this.widths[column])).onclick = event => {
          event.stopPropagation();
          this.go(isCurrent ? step : row.step, segment.card);
        };
      }
      if (row.unknown?.includes(name)) bar.append(element("b", "", " ?"));
      bar.style.marginRight = `${room}px`;
      const box = element("div", `column ${name}`, bar);
      box.style.flex = this.flex(column);
      return box;
    });
    const line = element("div", "row", element("span", "label", row.label), ...columns, element("span", "total", this.total(row)));
    line.classList.toggle("current", isCurrent);
    line.classList.toggle("helping", source.parents[source.steps[row.step][0]] !== null);
    line.onclick = () => this.go(row.step);
    return line;
  }

  *placed(row) {
    const isApart = column => this.columns[column].name === "unseen", rooms = this.columns.map(({ room }) => room);
    const fixed = LABEL + TOTAL + sum(rooms) + (isApart(rooms.length - 1) ? APART : 0);
    const scale = (this.box.clientWidth - fixed) / (sum(this.widths) || 1);
    for (const column of this.columns.keys()) {
      let x = LABEL + sum(rooms.slice(0, column)) + scale * sum(this.widths.slice(0, column));
      if (isApart(column)) x += TOTAL + APART;
      for (const segment of this.segments(row, column)) {
        yield { ...segment, x, width: scale * segment.tokens };
        x += scale * segment.tokens;
      }
    }
  }

  paint() {
    const { canvas, rows } = this, height = Math.min(200, 8 * rows.length), ratio = window.devicePixelRatio;
    Object.assign(canvas, { width: this.box.clientWidth * ratio, height: height * ratio });
    canvas.style.height = `${height}px`;
    const pen = canvas.getContext("2d"), pitch = height / rows.length, ink = getComputedStyle(canvas).color;
    pen.scale(ratio, ratio);
    const colours = this.source.authors.map(({ rgb }) => `rgb(${rgb})`);
    const hatchings = colours.map(colour => tiled(pen, colour, [0, 1, 2, 3, 4, 5].map(n => [n, 5 - n])));
    const dots = tiled(pen, ink, [[0, 0], [3, 3]]);
    rows.forEach((row, at) => {
      for (const { x, width, author, look, marked } of this.placed(row)) {
        pen.fillStyle = look === "unknown" ? dots : (look === "hatched" ? hatchings : colours)[author];
        pen.fillRect(x, at * pitch, width + 0.3, pitch > 3 ? pitch - 1 : pitch + 0.5);
        pen.fillStyle = ink;
        if (marked) pen.fillRect(x + width - 1.5, at * pitch, 2, pitch + 0.5);
      }
    });
  }

  clicked(x, y) {
    const row = this.rows[Math.min(this.rows.length - 1, Math.floor((y / this.canvas.clientHeight) * this.rows.length))];
    this.go(row.step, [...this.placed(row)].find(segment => segment.x <= x && x < segment.x + segment.width)?.card);
  }
}

class Viewer {
  constructor(root, source) {
    root.classList.add("lessonlib-viewer", "tex2jax_ignore", "mathjax_ignore");
    root.innerHTML = source.shell;
    const named = name => root.querySelector(`[name=${name}]`);
    const [slider, search, request, lane, raw] = ["step", "search", "request", "lane", "raw"].map(named);
    const [picture, notice] = [".picture", ".notice"].map(name => root.querySelector(name));
    Object.assign(this, { source, slider, lane, raw, picture, notice, step: source.start, turn: 0, wanted: "" });
    this.map = new ContextMap(root.querySelector(".map"), source, (step, card) => this.go(step, card));
    this.buttons = root.querySelectorAll("[data-move]");
    for (const button of this.buttons) button.onclick = () => this.move(Number(button.dataset.move));
    slider.oninput = () => this.go(this.steps[slider.value - 1]);
    lane.onchange = () => this.go(this.filter().includes(this.step) ? this.step : this.steps[0]);
    raw.onclick = () => this.go(this.step, undefined, raw.ariaPressed !== "true");
    request.oninput = () => this.goToRequest(request.value.trim());
    search.oninput = () => this.attempt(this.find(search.value, 0));
    search.addEventListener("keydown", event => {
      if (event.key === "Enter" && !event.isComposing) this.attempt(this.find(search.value, this.found + 1));
    });
    picture.addEventListener("toggle", event => event.target.open && this.attempt(this.unfold(event.target)), true);
    root.onkeydown = event => this.pressed(event);
    lane.value = source.lane ?? "";
    this.filter();
    this.go(this.step);
  }

  attempt(promise) {
    return promise.catch(error => (this.notice.textContent = error.message));
  }

  pressed(event) {
    if (event.shiftKey || event.ctrlKey || event.metaKey || event.altKey) return;
    event.stopPropagation(); // JupyterLab has shortcuts on plain keys
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (by && event.target.matches("button")) this.move(by);
  }

  filter() {
    const { steps, parents } = this.source, chosen = this.lane.value;
    const belongs = lane => lane !== null && (String(lane) === chosen || belongs(parents[lane]));
    this.steps = [...steps.keys()].filter(step => chosen === "" || belongs(steps[step][0]));
    this.slider.max = this.steps.length;
    this.map.layOut(this.steps);
    return this.steps;
  }

  move(by) {
    this.go(this.steps[this.steps.indexOf(this.step) + by] ?? this.step);
  }

  goToRequest(number) {
    const row = this.source.rows.find(row => String(row.number) === number);
    this.notice.textContent = row || !number ? "" : fill(this.source.words.noRequest, { n: number });
    if (row) this.go(row.step);
  }

  go(step, card, asJson = card === undefined && this.raw.ariaPressed === "true") {
    if (!this.steps.includes(step)) {
      this.lane.value = "";
      this.filter();
    }
    const at = this.steps.indexOf(step);
    this.step = step;
    this.slider.value = at + 1;
    this.raw.ariaPressed = asJson;
    this.buttons[0].ariaDisabled = at === 0;
    this.buttons[1].ariaDisabled = at === this.steps.length - 1;
    this.map.show(step);
    return this.attempt(this.draw(step, card, asJson, ++this.turn));
  }

  async draw(step, card, asJson, turn) {
    const html = await this.source.html("step", [step]);
    const pieces = asJson ? (await this.source.load("json", [step]))[0] : [];
    const texts = await Promise.all(pieces.map(([, raw]) => this.source.json(this.source.filled(raw))));
    if (turn !== this.turn) return; // a later step was asked for meanwhile
    this.picture.innerHTML = html;
    if (asJson) {
      const boxes = pieces.flatMap(([title], at) => [element("b", "", title), element("pre", "", texts[at])]);
      this.picture.replaceChildren(this.picture.querySelector(".headline"), ...boxes);
    }
    if (card !== undefined) await this.reveal(card);
  }

  // Fills a fold once: with a whole text, or with the cards that a pane left out.
  unfold(fold) {
    const { source } = this, { node, start, end } = fold.dataset;
    const fillIn = async () => {
      if (node === undefined) {
        const [text] = await source.load("text", [fold.parentElement.dataset.text]);
        return fold.append(element("div", "whole", text));
      }
      const html = await source.html("card", source.cardsUpTo(Number(node)).slice(start, end));
      fold.lastElementChild.outerHTML = html;
    };
    fold.open = true;
    return (fold.filled ??= fillIn());
  }

  async reveal(card) {
    const mine = this.picture.querySelector(".helper[style*=solid], .parent[style*=solid]") ?? this.picture;
    for (const fold of mine.querySelectorAll("[data-node]")) {
      const { node, start, end } = fold.dataset;
      const hidden = this.source.cardsUpTo(Number(node)).slice(start, end);
      if (!mine.querySelector(`[data-card="${card}"]`) && hidden.includes(card)) await this.unfold(fold);
    }
    const box = mine.querySelector(`[data-card="${card}"]`);
    if (!box) return;
    box.classList.add("sought");
    await Promise.all([...box.querySelectorAll("details")].map(fold => this.unfold(fold)));
    for (const text of box.querySelectorAll("[data-text]")) this.highlight(text.querySelector(".whole") ?? text.firstChild);
    (box.querySelector("mark") ?? box.firstElementChild.firstElementChild).scrollIntoView({ block: "nearest" });
  }

  highlight(box) {
    if (!this.wanted) return;
    const pattern = this.wanted.replace(/[.*+?^${}()|[\]\\]/g, "\\$&").replaceAll(" ", "\\s+");
    const pieces = box.textContent.split(new RegExp(`(${pattern})`, "i"), 2001);
    const rest = box.textContent.slice(pieces.join("").length);
    box.replaceChildren(...pieces.map((piece, at) => (at % 2 ? element("mark", "", piece) : piece)), rest);
  }

  async find(typed, position) {
    const { words } = this.source, wanted = (this.wanted = plain(typed).trim());
    if (!wanted) return (this.notice.textContent = "");
    const { finds, requests, untold, unseen } = await this.source.search(wanted);
    if (wanted !== this.wanted) return;
    const doubt = untold.length ? fill(words.untold, { requests: ranges(untold) }) : "";
    if (!finds.length) return (this.notice.textContent = doubt ? joinSentences([words.missingHere, doubt]) : words.missing);
    this.found = position % finds.length;
    const { card, step } = finds[this.found];
    const sentences = [fill(words.found, { n: this.found + 1, total: finds.length, step: step + 1 })];
    if (requests.length || !doubt) sentences.push(requests.length ? fill(words.carried, { requests: ranges(requests) }) : words.uncarried);
    for (const [note, numbers] of unseen) sentences.push(fill(words.unseen, { requests: ranges(numbers), note }));
    this.notice.textContent = joinSentences([...sentences, doubt]);
    await this.go(step, card);
  }
}

// The script stands after the still picture and its data. In a notebook, unpack.js has put it there.
function mountHere(script) {
  const holder = script.previousElementSibling, root = holder.previousElementSibling;
  const viewer = new Viewer(root, new Source(script.unpacked ?? JSON.parse(holder.textContent)));
  document.addEventListener("DOMContentLoaded", () => {
    for (const link of document.querySelectorAll("button[data-place]")) {
      link.hidden = false;
      link.onclick = () => {
        root.scrollIntoView();
        viewer.buttons[1].focus();
        viewer.go(...link.dataset.place.split(" ").map(Number));
      };
    }
  });
}

function mountInWidget({ model, el }) {
  const data = JSON.parse(model.get("data")), waiting = new Map();
  model.on("msg:custom", answer => waiting.get(answer.ticket)?.(answer));
  const askKernel = (kind, ids) =>
    new Promise((resolve, reject) => {
      const ticket = Math.random();
      waiting.set(ticket, resolve);
      setTimeout(() => reject(new Error(data.words.noKernel), waiting.delete(ticket)), 20000);
      model.send({ ticket, kind, ids });
    });
  el.classList.add("lessonlib-live");
  new Viewer(el, new Source(data, askKernel));
}
