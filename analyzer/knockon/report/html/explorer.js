// The page's behaviour: filters on the findings, and a view of each table, field, rule and event. The address after
// `#` names the view. Whatever comes from the export is put in as a text node.
(() => {
  "use strict";
  const MOST_MATCHES = 200;
  const byId = (id) => document.getElementById(id);
  const address = (key) => `#${encodeURIComponent(key.toWellFormed?.() ?? key).replace("%3A", ":")}`;

  const { nodes } = JSON.parse(byId("atlas").textContent);
  const byKey = new Map(nodes.map((node) => [node.key, node]));
  nodes.forEach((node, index) => {
    Object.assign(node, { index, from: [], type: node.key.split(":")[0], to: node.to.map((i) => nodes[i]) });
    node.href = address(node.key);
    node.flagged = node.findings?.some((number) => byId(`finding-${number}`).dataset.severity !== "note");
  });
  for (const node of nodes) node.to.forEach((other) => other.from.push(node));

  const ruleCounts = new Map();
  for (const { type, table } of nodes) if (type === "rule") ruleCounts.set(table, (ruleCounts.get(table) || 0) + 1);
  const rulesOn = (table) => ruleCounts.get(table.name) || 0;
  const tables = nodes.filter((node) => node.type === "table").sort((a, b) => rulesOn(b) - rulesOn(a));

  function tag(name, ...content) {
    const [element, ...classes] = name.split(".");
    const made = document.createElement(element);
    made.classList.add(...classes);
    for (const item of content.flat(Infinity)) if (item) made.append(item);
    return made;
  }

  const fullName = (node) => (node.type === "field" ? `${node.table}.${node.name}` : node.name);
  const link = (node, text = fullName(node)) => Object.assign(tag("a.link", text), { href: node.href });
  const tableLink = (name) => (byKey.has(`table:${name}`) ? link(byKey.get(`table:${name}`)) : tag("span.link", name));
  const links = (list) => list.map((node) => link(node));

  function facts(entries) {
    const filled = Object.entries(entries).filter(([, content]) => content && content.length !== 0);
    return tag("dl", filled.map(([name, content]) => [tag("dt", name), tag("dd", content)]));
  }

  function findingLink(number) {
    const card = byId(`finding-${number}`);
    return Object.assign(tag(`a.badge.${card.dataset.severity}`, card.dataset.code), { href: `#${card.id}` });
  }

  function ruleLine(rule, table) {
    const notes = [rule.kind !== "business rule" && rule.kind, rule.table !== table && `on ${rule.table}`, rule.aborts && "may abort"];
    return tag("li", link(rule), tag("span.quiet", notes.filter(Boolean).join(", ")), rule.findings.map(findingLink));
  }

  function orderOf(table, operation) {
    const ties = table.orders[operation];
    const step = ({ rules }) => {
      const caption = [nodes[rules[0]].stage, rules.length > 1 && tag("span.quiet", " in any order")];
      const lines = rules.map((index) => ruleLine(nodes[index], table.name));
      return tag(rules.length > 1 ? "li.tie" : "li", tag("div.stage", caption), tag("ul", lines));
    };
    const database = tag("li.database", operation === "query" ? "the rows are read" : `the database ${operation}`);
    const early = ties.filter((tie) => tie.early || operation === "query");
    const late = ties.filter((tie) => !early.includes(tie));
    return ties.length > 0 && tag("div.order", tag("h3", operation), tag("ol", early.map(step), database, late.map(step)));
  }

  function tableView(table) {
    const own = (type) => nodes.filter((node) => node.type === type && node.table === table.name);
    const orders = Object.keys(table.orders).map((operation) => orderOf(table, operation)).filter(Boolean);
    const scheduled = new Set(Object.values(table.orders).flat().flatMap((tie) => tie.rules));
    const others = own("rule").filter((rule) => !scheduled.has(rule.index));
    const fields = own("field").sort((a, b) => (a.name < b.name ? -1 : 1));
    return {
      roots: table.saves.map((index) => nodes[index]).filter((save) => save.to.length || save.from.length),
      above: facts({ Extends: table.parents.map(tableLink) }),
      below: [
        orders.length > 0 && [tag("h2", "Order of execution"), tag("div.orders", orders)],
        others.length > 0 && [tag("h2", "Rules that no save runs"), tag("ul", others.map((rule) => ruleLine(rule, table.name)))],
        fields.length > 0 && [tag("h2", "Fields that rules use"), tag("p.links", fields.map((field) => link(field, field.name)))],
      ],
    };
  }

  function ruleView(rule) {
    const of = (list, wanted) => links(list.filter((node) => (node.type === "field") === wanted));
    return {
      above: facts({
        Runs: [tag("span.link", `${rule.stage} ${rule.operations.join(", ")}`), rule.table && tableLink(rule.table)],
        Filter: rule.filter && tag("code", rule.filter),
        Condition: rule.condition && tag("code", rule.condition),
        File: tag("span.path", rule.place),
        Findings: rule.findings.map(findingLink),
        "Not understood": rule.gaps.map((reason) => tag("p", reason)),
      }),
      below: facts({ Reads: of(rule.from, true), Writes: of(rule.to, true), "Sets off": of(rule.to, false) }),
    };
  }

  function plainView(node) {
    const [before, after] = node.type === "field" ? ["Written by", "Read by"] : ["Caused by", "Runs"];
    const lines = (rules) => rules.length > 0 && tag("ul", rules.map((rule) => ruleLine(rule, node.table)));
    return {
      above: facts({ Table: node.table && tableLink(node.table) }),
      below: facts({ [before]: lines(node.from), [after]: lines(node.to) }),
    };
  }

  function legend() {
    const keys = [["save", "save or event"], ["rule", "rule"], ["field", "field"]];
    const help = "A solid arrow runs, saves or writes; a dashed one is read by; ↺ is back where it began. Click a box, or + for more.";
    return tag("p.legend", keys.map(([type, text]) => tag(`span.key.${type}`, text)), tag("span.quiet", help));
  }

  function showFocus(key) {
    const node = byKey.get(key);
    if (!node) return byId("focus").replaceChildren(tag("p", `No active rule touches ${key.replace(":", " ")}.`));
    const { above, below, roots = [node] } = ({ table: tableView, rule: ruleView }[node.type] ?? plainView)(node);
    const frame = tag("div.frame");
    const title = tag("h1", fullName(node), " ", tag("span.quiet", node.kind || node.type));
    byId("focus").replaceChildren(tag("div", title, above, roots.length > 0 && [legend(), frame], below));
    if (roots.length) Drawing.draw(frame, roots);
  }

  function showMatches() {
    const wanted = byId("find").value.trim().toLowerCase();
    const rank = (node) => ["table", "field", "event", "rule"].indexOf(node.type);
    const matching = (node) => rank(node) >= 0 && fullName(node).toLowerCase().includes(wanted);
    const closest = (a, b) => rank(a) - rank(b) || fullName(a).length - fullName(b).length;
    const found = wanted ? nodes.filter(matching).sort(closest) : tables;
    const note = (node) => (node.type === "table" ? String(rulesOn(node)) : node.type);
    const titled = (node) => Object.assign(link(node), { title: fullName(node) });
    const lines = found.slice(0, MOST_MATCHES).map((node) => tag("li", titled(node), tag("span.quiet", note(node))));
    const rest = found.length > MOST_MATCHES ? `${found.length - MOST_MATCHES} more; type to narrow` : "";
    byId("matches").replaceChildren(...lines, tag("li.quiet", found.length ? rest : "Nothing matches."));
  }

  const filters = ["text-filter", "severity-filter", "code-filter"].map(byId).filter(Boolean);

  function filterFindings() {
    const [text, severity, code] = filters.map((control) => control.value.trim().toLowerCase());
    const cards = [...document.querySelectorAll("[id^=finding-]")];
    for (const card of cards) {
      const unwanted = (severity && card.dataset.severity !== severity) || (code && card.dataset.code !== code);
      card.hidden = Boolean(unwanted) || !card.textContent.toLowerCase().includes(text);
    }
    byId("shown").value = `${cards.filter((card) => !card.hidden).length} of ${cards.length}`;
  }

  function route() {
    const named = new URLSearchParams(`key=${location.hash.slice(1)}`).get("key");
    const key = named === "explore" ? (tables[0]?.key ?? "this:export") : named;
    const exploring = key.includes(":");
    for (const [view, shown] of [["results", !exploring], ["explore", exploring]]) {
      byId(view).hidden = !shown;
      byId(`${view}-tab`).classList.toggle("current", shown);
    }
    if (exploring) showFocus(key);
    const card = key.startsWith("finding-") && byId(key);
    if (card) Object.assign(card, { open: true, hidden: false }).scrollIntoView({ block: "center" });
    else scrollTo(0, 0);
  }

  filters.forEach((control) => control.addEventListener("input", filterFindings));
  byId("find").addEventListener("input", showMatches);
  addEventListener("hashchange", route);
  showMatches();
  route();
})();
