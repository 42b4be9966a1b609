// The one script of the stepper: in a widget, a saved notebook, an export and the stand-alone page.
// stepper/viewer_data.py makes its data. Captured text is only ever added as text, never as HTML.
const LONG_TRACE = 12; // with more requests, the map and the search come first
const NARROW = 600; // pixels, as in viewer.css
const MAX_SEGMENTS = 150; // in a bar; thinner neighbours are joined

const fill = (words, values) => words.replace(/\{(\w+)\}/g, (_, name) => values[name]);
const joinSentences = sentences => sentences.filter(Boolean).map(text => (text.endsWith("。") ? text : `${text} `)).join("").trim();
const plain = text => text.toLowerCase().replace(/\s+/g, " ");
const sum = numbers => numbers.reduce((a, b) => a + b, 0);
const commas = number => Math.round(number).toLocaleString("en");

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children.filter(Boolean));
  return made;
}

function tinted(box, rgb) {
  if (rgb) box.style.setProperty("--rgb", rgb);
  return box;
}

// A fold whose content is made when it first opens.
function fold(className, summary, content) {
  const box = element("details", className, element("summary", "", ...summary));
  box.unfold = () => {
    box.open = true;
    if (box.children.length === 1) box.append(content());
  };
  box.ontoggle = () => box.open && box.unfold();
  return box;
}

function ranges(numbers) {
  const starts = numbers.filter((n, at) => numbers[at - 1] !== n - 1);
  const ends = numbers.filter((n, at) => numbers[at + 1] !== n + 1);
  return starts.map((start, at) => (start === ends[at] ? start : `${start}–${ends[at]}`)).join(", ");
}

// A text as it was typed, and as JSON may write it. text_finder in trace.py looks for the same.
function spellings(text) {
  const escaped = JSON.stringify(text).slice(1, -1);
  const ascii = escaped.replace(/[^ -~]/g, letter => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return [text, escaped, ascii].map(plain);
}

function sharedStart(a, b) {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length += 1;
  return length;
}

class Trace {
  constructor({ setup, ...lists }) {
    Object.assign(this, setup, lists);
    for (const step of this.steps) step.stored = step.contexts.find(context => context.is_active).panes.flatMap(id => this.panes[id].stored);
  }

  chain(id) {
    const nodes = [];
    for (; id !== null; id = this.nodes[id].parent) nodes.push(this.nodes[id]);
    return nodes.reverse();
  }

  cardsUpTo(id) {
    return this.chain(id).flatMap(node => node.cards);
  }

  json(raw, indent = "") {
    if (typeof raw === "string") return raw;
    if (typeof raw === "number") return JSON.stringify(this.texts[raw]);
    const inner = `${indent}  `, isList = Array.isArray(raw), [open, close] = isList ? "[]" : "{}";
    const items = Object.entries(raw).map(([key, value]) => (isList ? "" : `${JSON.stringify(key.slice(1))}: `) + this.json(value, inner));
    return items.length ? `${open}\n${inner}${items.join(`,\n${inner}`)}\n${indent}${close}` : open + close;
  }

  requestJson({ settings, tails }) {
    const request = { ...settings };
    for (const [section, tail] of Object.entries(tails)) {
      if (Array.isArray(request[`.${section}`])) request[`.${section}`] = this.chain(tail).map(node => node.raw);
    }
    return this.json(request);
  }

  holds(item, wanted) {
    item.plain ??= plain(item.search.map(id => this.texts[id]).join(" "));
    return wanted.some(form => item.plain.includes(form));
  }

  // The cards that hold a text, each with the step where it first appears, and the requests that carry it.
  search(wanted) {
    const holds = this.cards.map(card => this.holds(card, wanted));
    const carries = [], shows = [], notes = []; // by node: is it sent, is it in the context, and if not, why
    this.nodes.forEach(({ parent, cards }, id) => {
      const holders = cards.filter(card => holds[card]).map(card => this.cards[card]);
      carries[id] = carries[parent] || holders.length > 0;
      shows[id] = shows[parent] || holders.some(card => !card.is_unseen);
      notes[id] = holders.at(-1)?.note ?? notes[parent];
    });
    const firstSteps = new Map();
    this.steps.forEach(({ row, stored }, step) => {
      const sent = this.rows[row].step === step ? Object.values(this.rows[row].tails).filter(tail => carries[tail]) : [];
      for (const card of [...sent.flatMap(tail => this.cardsUpTo(tail)), ...stored].filter(card => holds[card])) {
        const { kind, passages } = this.cards[card], same = `${kind} ${passages}`; // with and without a cache mark, it is one find
        if (!firstSteps.has(same)) firstSteps.set(same, { card, step });
      }
    });
    const requests = [], untold = [], unseen = new Map();
    for (const row of this.rows.filter(row => row.number)) {
      const tails = Object.values(row.tails);
      if (tails.some(tail => carries[tail]) || this.holds(row, wanted)) requests.push(row.number);
      else if (!row.is_whole) untold.push(row.number);
      const note = !tails.some(tail => shows[tail]) && tails.map(tail => notes[tail]).find(Boolean);
      if (note) unseen.set(note, [...(unseen.get(note) ?? []), row.number]);
    }
    return { finds: [...firstSteps.values()], requests, untold, unseen };
  }
}

// The sentence and the cards of one step.
class Picture {
  constructor(trace) {
    Object.assign(this, { trace, words: trace.words });
  }

  headline(step) {
    const move = element("div", "move", element("b", "", step.move), ...step.chips.map(text => element("span", "chip", text)));
    return [move, element("div", "sentence", step.sentence), element("div", "aside", step.why)];
  }

  contexts(step, isNarrow) {
    const boxes = step.contexts.map(({ label, is_subagent, is_active, panes }) => {
      const classes = `context ${is_subagent ? "subagent" : "parent"} ${label ? "labelled" : ""} ${is_active ? "active" : ""}`;
      return element("div", classes, label && element("b", "", label), ...panes.map(id => this.pane(this.trace.panes[id], isNarrow, is_active, label)));
    });
    return [element("div", "contexts", ...boxes), element("div", "aside totals", step.total), step.on_disk && element("div", "aside shelf", step.on_disk)].filter(Boolean);
  }

  // On a narrow screen only what changes is unfolded, so that it stays in sight of the buttons.
  pane(pane, isNarrow, isActive, isBeside) {
    const { words } = this, isHistory = pane.section === "messages", marks = new Map(pane.marks);
    const sent = this.trace.cardsUpTo(pane.node), all = [...sent, ...pane.stored];
    const recent = all.length - (isNarrow ? 1 : isBeside ? 2 : 3), end = pane.shown[1];
    const start = isNarrow && isHistory ? Math.max(pane.shown[0], Math.min(end, all.length - 3, ...marks.keys())) : pane.shown[0];
    const room = at => {
      if (marks.get(at) || (isHistory && at === all.length - 1 && isActive)) return "most";
      if (isHistory) return at >= recent ? "some" : "brief";
      return pane.section === "system" && !isBeside ? "most" : "brief";
    };
    const card = at => this.card(all[at], room(at), marks.get(at), at >= sent.length);
    const cards = (from, to) => element("div", "cards", ...all.slice(from, to).map((_, n) => card(from + n)));
    const folded = (words, from, to) => from < to && Object.assign(fold("folded", [element("span", "aside", fill(words, { n: to - from }))], () => cards(from, to)), { ids: all.slice(from, to) });
    const box = element(
      "details", `pane pane-${pane.section}`,
      element("summary", "", pane.section, element("span", "size", pane.size || (pane.remarks.length ? "" : words.empty))),
      ...pane.remarks.map(text => element("div", "note", text)),
      folded(words.before, 0, start), cards(start, end), folded(words.after, end, sent.length),
      pane.stored.length && element("div", "aside", words.stored), cards(sent.length, all.length),
      pane.dropped.length && element("div", "aside", pane.dropped_heading), ...pane.dropped.map(id => this.card(id, "brief", "dropped")),
    );
    box.open = !isNarrow || (isActive && (isHistory || marks.size > 0 || pane.dropped.length > 0));
    return box;
  }

  card(id, room, mark, isUnsent) {
    const { words, trace } = this, card = trace.cards[id], isTool = card.section === "tools";
    const passages = card.passages.map(([author, text], at) => {
      const { name, rgb } = trace.authors[author], isFirst = at === 0;
      const head = element(
        "div", "head",
        isFirst && card.name && element("b", isTool ? "code" : "", card.name),
        !isTool && element("span", "chip", fill(words.by, { author: name })),
        isFirst && card.kind && element("span", "code", card.kind),
        isFirst && mark && element("b", "badge", words.badges[mark]),
        isFirst && card.is_marked && element("span", "", `◆ ${words.breakpoint}`),
        isFirst && element("span", "size", card.size),
      );
      const note = isFirst && card.note && element("div", "note", (card.out === null ? "" : "⊘ ") + card.note);
      const isAside = isTool || card.out !== null || (!isFirst && author === "skill file");
      return tinted(element("div", "passage", head, note, this.text(trace.texts[text], isAside ? "brief" : room)), rgb);
    });
    const looks = { moved: mark, fault: mark === "at fault", dropped: mark === "dropped", unsent: isUnsent, unseen: card.is_unseen, out: card.out !== null };
    const box = element("div", ["block", ...Object.keys(looks).filter(look => looks[look])].join(" "), ...passages);
    box.dataset.card = id;
    return tinted(box, trace.authors[card.passages[0][0]].rgb);
  }

  // Only a text that has clearly more to show is folded. cards.py follows the same rule.
  text(text, room) {
    const size = this.trace.rooms[room], lines = Math.floor(size / 40) + 1;
    if (text.length <= size * 1.3 && text.split("\n").length <= lines + 1) return element("div", "text whole", text);
    const opening = text.trimStart().slice(0, size);
    const start = room === "brief" ? opening : opening.split("\n").slice(0, lines).join("\n");
    const label = element("span", "unfold", fill(this.words.whole, { characters: commas(text.length) }));
    return fold(`text ${room}`, [element("span", "start", `${start.replace(/\s+\S{0,15}$/, "")}…`), label], () => element("div", "whole", text));
  }

  raw(step) {
    const row = this.trace.rows[step.row], pieces = [[row.title, this.trace.requestJson(row)]];
    if (step.raw) pieces.unshift([step.raw[0], this.trace.json(step.raw[1])]);
    return pieces.flatMap(([title, json]) => [element("b", "", title), Object.assign(element("pre", "", json), { tabIndex: 0 })]);
  }
}

// One bar for each request, all to one scale. A bar is drawn when it scrolls into sight.
class ContextMap {
  constructor(root, trace, go) {
    Object.assign(this, { trace, go, box: root.querySelector(".rows"), legend: root.querySelector(".legend") });
    this.inside = [];
    this.outside = []; // by node, the tokens that are in the context, and those that are only sent
    trace.nodes.forEach(({ parent, cards }, id) => {
      this.inside[id] = (this.inside[parent] ?? 0) + this.size(cards);
      this.outside[id] = (this.outside[parent] ?? 0) + sum(cards.map(card => trace.cards[card].out ?? 0));
    });
    this.box.onscroll = () => this.drawInSight();
  }

  size(cards) {
    return sum(cards.flatMap(card => this.trace.cards[card].shares.map(([, tokens]) => tokens)));
  }

  layOut(indices) {
    const { rows, steps } = this.trace;
    const length = row => row.added + row.unknown + sum(Object.values(row.tails).map(tail => (this.inside[tail] ?? 0) + (this.outside[tail] ?? 0)));
    this.longest = indices.reduce((most, index) => Math.max(most, length(rows[steps[index].row]) + this.size(steps[index].stored)), 1);
    this.rows = [...new Set(indices.map(index => rows[steps[index].row]))];
    this.lines = this.rows.map(row => Object.assign(element("div", "row", element("span", "label", row.label)), { onclick: () => this.go(row.step) }));
    const letters = this.rows.reduce((most, row) => Math.max(most, row.label.replace(/[\u2e80-\uffef]/g, "ww").length), 2);
    this.box.style.setProperty("--label", `${letters + 1}ch`);
    this.box.replaceChildren(...this.lines);
  }

  show(index) {
    this.index = index;
    const now = this.trace.rows[this.trace.steps[index].row], { box } = this;
    this.rows.forEach((row, at) => {
      const line = this.lines[at];
      if (row === now || line.matches(".current")) line.querySelector(".bar")?.remove(); // its unsent end has changed
      line.classList.toggle("current", row === now);
      line.classList.toggle("later", row.step > index);
    });
    const top = this.rows.indexOf(now) * 22; // a row's height, as in viewer.css
    if (this.rows.length > 6) box.scrollTop = Math.min(Math.max(box.scrollTop, top + 44 - box.clientHeight), top - 22);
    this.drawInSight(this.rows.length > 6 ? box.scrollTop : 0);
  }

  drawInSight(top = this.box.scrollTop) {
    const first = Math.floor(top / 22);
    this.lines.slice(first, first + 13).forEach((line, n) => line.children.length === 1 && line.append(this.bar(this.rows[first + n], line.matches(".current"))));
    const keys = new Map([...this.box.querySelectorAll(".segment")].flatMap(segment => segment.keys));
    this.legend.replaceChildren(...[...keys].map(([name, [look, rgb]]) => element("span", "", look === "marked" ? "◆ " : tinted(element("span", `segment ${look}`), rgb), name)));
  }

  bar(row, isCurrent) {
    const { trace } = this, sent = Object.values(row.tails).flatMap(tail => trace.cardsUpTo(tail));
    const parts = (ids, look) => ids.flatMap((id, at) => {
      const card = trace.cards[id], ends = card.is_marked || (!look && row.marks_end && at === ids.length - 1);
      const shares = look === "hatched" ? [[card.passages[0][0], card.out]] : card.shares, own = card.is_unseen && card.out === null ? "doubtful" : "";
      return shares.map(([author, tokens], n) => ({ id, section: card.section, author, tokens, look: look || own, isMarked: ends && look !== "hatched" && n === shares.length - 1 }));
    });
    const seen = [{ tokens: row.added, look: "added" }, { tokens: row.unknown, look: "unknown" }, ...parts(sent, row.number ? "" : "unsent")];
    const beyond = [...parts(isCurrent ? trace.steps[this.index].stored : [], "unsent"), ...parts(sent.filter(id => trace.cards[id].out), "hatched")];
    const draw = parts => this.joined(parts).map(part => this.segment(part, isCurrent ? this.index : row.step));
    return element("div", "bar", ...draw(seen), element("span", "total", commas(row.total)), ...draw(beyond));
  }

  joined(parts) {
    const kept = [];
    for (const part of parts.filter(part => part.tokens || part.isMarked)) {
      const last = kept.at(-1), isThin = parts.length > MAX_SEGMENTS && last?.tokens < this.longest / MAX_SEGMENTS;
      const joins = last && !last.isMarked && last.look === part.look && last.section === part.section && (isThin || part.section === "tools");
      if (joins) kept[kept.length - 1] = { ...(last.tokens > part.tokens ? last : part), tokens: last.tokens + part.tokens, isMarked: part.isMarked };
      else kept.push(part);
    }
    return kept;
  }

  segment({ id, section, author, tokens, look, isMarked }, step) {
    const { words, authors } = this.trace, { name, rgb } = authors[author] ?? {};
    const label = element("i", ""), box = tinted(element("span", `segment ${look} ${isMarked ? "marked" : ""}`, label), rgb);
    label.dataset.name = { added: words.added, unknown: "?" }[look] ?? (section === "messages" ? name : section);
    box.style.width = `${(100 * tokens) / this.longest}%`;
    box.title = fill(words.segment, { what: [name && fill(words.by, { author: name }), words[look]].filter(Boolean).join(", "), tokens: commas(tokens) });
    box.keys = [name && [name, ["", rgb]], look && [words[look], [look]], isMarked && [words.breakpoint, ["marked"]]].filter(Boolean);
    box.onclick = event => {
      event.stopPropagation();
      this.go(step, id);
    };
    return box;
  }
}

class Viewer {
  constructor(root, data) {
    root.classList.add("lessonlib-viewer", "tex2jax_ignore", "mathjax_ignore");
    root.innerHTML = data.setup.shell;
    const trace = new Trace(data), named = name => root.querySelector(`[name=${name}]`);
    const [slider, search, request, conversation, raw] = ["step", "search", "request", "conversation", "raw"].map(named);
    const [place, headline, box, notice] = [".place", ".headline", ".picture", ".notice"].map(name => root.querySelector(name));
    Object.assign(this, { root, trace, slider, request, conversation, raw, place, headline, box, notice, picture: new Picture(trace), wanted: null });
    if (trace.rows.length > LONG_TRACE) headline.before(root.querySelector(".overview"));
    this.map = new ContextMap(root, trace, (step, card) => this.go(step, card));
    this.buttons = root.querySelectorAll("[data-move]");
    for (const button of this.buttons) button.onclick = () => this.move(Number(button.dataset.move));
    slider.oninput = () => this.keepingStill(slider, () => this.go(this.steps[slider.value - 1]));
    conversation.onchange = () => this.keepingStill(conversation, () => this.go(this.filter().includes(this.step) ? this.step : this.steps[0]));
    raw.onclick = () => this.go(this.step, undefined, raw.ariaPressed !== "true");
    request.oninput = () => this.keepingStill(request, () => this.goToRequest(request.value.trim()));
    search.oninput = () => this.keepingStill(search, () => this.find(search.value, 0, false));
    search.addEventListener("keydown", event => {
      if (event.key === "Enter" && !event.isComposing) this.find(search.value, this.found + this.hasScrolled, true);
    });
    root.addEventListener("keydown", event => this.pressed(event));
    new ResizeObserver(() => {
      if (root.clientWidth && root.clientWidth < NARROW !== this.isNarrow) this.go(this.step);
    }).observe(root);
    conversation.value = trace.conversation ?? "";
    this.filter();
    this.go(trace.start);
  }

  // A control below the cards would move away from the hand if they shrank, so while it is in use they only grow.
  keepingStill(control, change) {
    this.box.style.minHeight = `${this.box.offsetHeight}px`;
    control.onblur = () => setTimeout(() => (this.box.style.minHeight = ""), 300);
    change();
  }

  pressed(event) {
    if (event.shiftKey || event.ctrlKey || event.metaKey || event.altKey) return;
    event.stopPropagation(); // JupyterLab has shortcuts on plain keys
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (by && event.target.matches("button")) this.move(by);
  }

  filter() {
    const { steps, parents } = this.trace, chosen = this.conversation.value;
    const belongs = conversation => conversation !== null && (String(conversation) === chosen || belongs(parents[conversation]));
    this.steps = [...steps.keys()].filter(index => chosen === "" || belongs(steps[index].conversation));
    this.slider.max = this.steps.length;
    this.map.layOut(this.steps);
    return this.steps;
  }

  move(by) {
    this.go(this.steps[this.steps.indexOf(this.step) + by] ?? this.step);
    const changed = this.box.querySelector(".active .moved") ?? this.box;
    if (this.isNarrow && changed.getBoundingClientRect().bottom > innerHeight) this.root.scrollIntoView();
  }

  goToRequest(number) {
    const row = this.trace.rows.find(row => String(row.number) === number);
    if (row) this.go(row.step);
    this.notice.textContent = row || !number ? "" : fill(this.trace.words.noRequest, { n: number });
  }

  // With a card, it is unfolded and outlined. Returns its box.
  go(index, card, asJson = card === undefined && this.raw.ariaPressed === "true", scrolls = true) {
    if (!this.steps.includes(index)) {
      this.conversation.value = "";
      this.filter();
    }
    const at = this.steps.indexOf(index), step = this.trace.steps[index];
    if (!this.request.matches(":focus") && this.request.value) this.request.value = this.notice.textContent = "";
    this.step = index;
    this.isNarrow = this.root.clientWidth > 0 && this.root.clientWidth < NARROW;
    this.slider.value = at + 1;
    this.slider.ariaValueText = this.place.textContent = step.place;
    this.raw.ariaPressed = asJson;
    this.buttons[0].ariaDisabled = at === 0;
    this.buttons[1].ariaDisabled = at === this.steps.length - 1;
    this.map.show(index);
    this.headline.classList.toggle("fault", step.is_fault);
    this.headline.replaceChildren(...this.picture.headline(step));
    this.box.replaceChildren(...(asJson ? this.picture.raw(step) : this.picture.contexts(step, this.isNarrow)));
    const sought = card !== undefined && this.reveal(card);
    if (sought && scrolls) (sought.querySelector("mark") ?? sought.querySelector(".head")).scrollIntoView({ block: "nearest" });
  }

  reveal(card) {
    const context = this.box.querySelector(".active"), find = () => [...context.querySelectorAll(`[data-card="${card}"]`)].at(-1);
    if (!find()) [...context.querySelectorAll(".folded")].find(box => box.ids.includes(card))?.unfold();
    const box = find();
    if (!box) return null;
    box.closest(".pane").open = true;
    box.classList.add("sought");
    for (const text of box.querySelectorAll("details")) text.unfold();
    if (this.wanted) box.querySelectorAll(".whole, .code").forEach(text => this.markFinds(text));
    else this.markChange(box, card);
    return box;
  }

  markFinds(box) {
    const pattern = this.wanted.map(form => form.replace(/[.*+?^${}()|[\]\\]/g, "\\$&").replaceAll(" ", "\\s+")).join("|");
    const pieces = box.textContent.split(new RegExp(`(${pattern})`, "i"), 2001);
    const rest = box.textContent.slice(pieces.join("").length);
    box.replaceChildren(...pieces.map((piece, at) => (at % 2 ? element("mark", "", piece) : piece)), rest);
  }

  // If the request before had a block that began alike, this marks where the two part.
  markChange(box, card) {
    const { cards, texts, steps, rows } = this.trace, { conversation, row } = steps[this.step], earlier = rows.slice(0, row);
    const before = earlier.findLast(each => steps[each.step].conversation === conversation) ?? earlier.at(-1);
    const olds = this.trace.cardsUpTo(before?.tails[cards[card].section] ?? null).flatMap(id => cards[id].passages.map(([, text]) => texts[text]));
    const changed = [...box.querySelectorAll(".whole")].find(each => !olds.includes(each.textContent));
    const text = changed ? changed.textContent : "", at = Math.max(0, ...olds.map(old => sharedStart(old, text)));
    if (at < 200) return; // the change is in sight already, or the two are not alike
    const start = Math.min(at, text.length - 1), end = start + text.slice(start, start + 40).match(/^\s*\S*/)[0].length;
    changed.replaceChildren(text.slice(0, start), element("mark", "", text.slice(start, end)), text.slice(end));
  }

  // Typing leaves the page where it is. Enter goes to the find, and then to the next.
  find(typed, position, scrolls) {
    const { words } = this.trace, wanted = (this.wanted = typed.trim() ? spellings(typed.trim()) : null);
    if (!wanted) return (this.notice.textContent = "");
    const { finds, requests, untold, unseen } = this.trace.search(wanted), sentences = [];
    const doubt = untold.length ? fill(words.untold, { requests: ranges(untold) }) : "";
    this.found = position % (finds.length || 1);
    this.hasScrolled = scrolls;
    if (finds.length) {
      this.go(finds[this.found].step, finds[this.found].card, false, scrolls);
      sentences.push(fill(words.found, { n: this.found + 1, total: finds.length }));
    } else sentences.push(requests.length ? words.settings : doubt ? words.missingHere : words.missing);
    if (requests.length) sentences.push(fill(words.carried, { requests: ranges(requests) }));
    else if (finds.length && !doubt) sentences.push(words.uncarried);
    for (const [note, numbers] of unseen) sentences.push(fill(words.unseen, { requests: ranges(numbers), note }));
    this.notice.textContent = joinSentences([...sentences, doubt]);
  }
}

// The script stands after the still picture and its data, and the viewer takes that picture's place.
function mountAt(script, data = JSON.parse(script.previousElementSibling.textContent)) {
  const root = script.previousElementSibling.previousElementSibling, viewer = new Viewer(root, data);
  document.addEventListener("DOMContentLoaded", () => {
    for (const link of document.querySelectorAll("button[data-place]")) {
      link.hidden = false;
      link.onclick = () => {
        root.scrollIntoView();
        viewer.buttons[1].focus();
        viewer.wanted = null;
        viewer.go(...link.dataset.place.split(" ").map(Number));
      };
    }
  });
}

function mountInWidget({ model, el }) {
  el.classList.add("lessonlib-live");
  new Viewer(el, JSON.parse(model.get("data")));
}
