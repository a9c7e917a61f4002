// Filters the records and renders one page of them. Every string becomes a text node, never markup.
const PAGE_SIZE = 50;
const MAX_BARS = 8;
const records = JSON.parse(document.getElementById("data").textContent);
const filters = document.getElementById("filters");
const [previousButton, nextButton] = filters.querySelectorAll("button");
let matches = [];
let startIndex = 0;

function createElement(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children.filter(Boolean));
  return element;
}

function renderFields(fields) {
  const pairs = fields.flatMap(([name, text]) => [createElement("dt", "", name), createElement("dd", "", text)]);
  return createElement("dl", "", ...pairs);
}

function renderDetails(title, content) {
  return createElement("details", "", createElement("summary", "small", title), content);
}

function renderDistribution(answer) {
  const entries = Object.entries(answer.probabilities ?? {});
  const likeliest = new Set(entries.toSorted((a, b) => b[1] - a[1]).slice(0, MAX_BARS));
  const cells = entries.filter((entry) => likeliest.has(entry)).flatMap(([option, p]) => {
    const bar = createElement("i", "");
    bar.style.width = `${p * 100}%`;
    return [createElement("span", option === answer.answer ? "chosen" : "", option), bar, p.toFixed(2)];
  });
  return createElement("div", "bars", ...cells);
}

function renderFinding(finding) {
  const { answer } = finding;
  const name = finding.item ? `${finding.question}[${finding.item}]` : finding.question;
  const tag = createElement("span", `tag ${answer.verdict}`, answer.verdict);
  const facts = [
    answer.p !== undefined && `p ${answer.p} (${finding.thresholds})`,
    answer.confidence !== undefined && `confidence ${answer.confidence}`,
  ];
  const comparison = createElement("div", "",
    answer.answer && createElement("div", "", "Answered ", createElement("b", "", answer.answer),
      answer.description && ` (${answer.description})`,
      answer.expected && ", expected ", answer.expected && createElement("b", "", answer.expected)),
    createElement("div", "small", facts.filter(Boolean).join(", ")),
    finding.reason && createElement("div", "small", finding.reason),
    finding.commands.length && renderDetails("Overrule", createElement("div", "",
      ...finding.commands.map((command) => createElement("p", "", createElement("code", "", command))))));
  return createElement("div", "finding",
    createElement("div", "", tag, " ", createElement("b", "", name), finding.is_advisory && " (advisory)"),
    createElement("div", "soft", finding.text),
    createElement("div", "answers", comparison, renderDistribution(answer)));
}

function renderRow({ record, findings }) {
  return createElement("tr", "",
    createElement("td", "", createElement("b", "", record.id), " ", createElement("span", "small", record.location),
      renderFields(record.fields),
      record.other_fields.length && renderDetails("Other fields", renderFields(record.other_fields))),
    createElement("td", "", ...findings.map(renderFinding)),
    createElement("td", "", createElement("span", `tag ${record.step}`, record.step),
      createElement("div", "small", record.step_reason)));
}

function renderPage(index) {
  startIndex = index;
  const page = matches.slice(index, index + PAGE_SIZE);
  document.getElementById("rows").replaceChildren(...page.map(renderRow));
  const [first, last, total] = [index + 1, index + page.length, matches.length].map((n) => n.toLocaleString("en"));
  document.getElementById("status").textContent = page.length ? `${first} to ${last} of ${total}` : "No match";
  previousButton.disabled = index === 0;
  nextButton.disabled = index + PAGE_SIZE >= matches.length;
  scrollTo(0, Math.min(scrollY, document.getElementById("table").offsetTop - filters.offsetHeight));
}

function getSearchText(record) {
  const texts = [...record.fields, ...record.other_fields].map(([, text]) => text);
  return record.searchText ??= [record.id, record.location, ...texts].join("\n").toLowerCase();
}

function applyFilters() {
  const { question, verdict, step, order, search } = Object.fromEntries(new FormData(filters));
  const isSelected = (finding) => ["", finding.question].includes(question) && ["", finding.answer.verdict].includes(verdict);
  const getLowestP = ({ findings }) => Math.min(...findings.map((finding) => finding.answer.p ?? 0));
  matches = records
    .filter((record) => ["", record.step].includes(step))
    .filter((record) => !search || getSearchText(record).includes(search.trim().toLowerCase()))
    .map((record) => ({ record, findings: record.findings.filter(isSelected) }))
    .filter(({ findings }) => findings.length);
  if (order) matches.sort((a, b) => getLowestP(a) - getLowestP(b));
  renderPage(0);
}

filters.addEventListener("input", applyFilters);
filters.addEventListener("submit", (event) => event.preventDefault());
previousButton.addEventListener("click", () => renderPage(startIndex - PAGE_SIZE));
nextButton.addEventListener("click", () => renderPage(startIndex + PAGE_SIZE));
addEventListener("pageshow", applyFilters);  // after the browser has restored the form
