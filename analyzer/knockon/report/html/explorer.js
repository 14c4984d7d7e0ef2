// The page's behaviour: filters on the findings, and a view of each table, field, rule and event. The address after
// `#` names the view. Whatever comes from the export is put in as a text node.
(() => {
  "use strict";
  const MOST_MATCHES = 200;
  const byId = (id) => document.getElementById(id);
  const address = (key) => `#${encodeURIComponent(key.toWellFormed?.() ?? key).replace("%3A", ":")}`;

  const { nodes, parents } = JSON.parse(byId("atlas").textContent);
  const byKey = new Map(nodes.map((node) => [node.key, node]));
  nodes.forEach((node, index) => {
    Object.assign(node, { index, from: [], type: node.key.split(":")[0], to: node.to.map((i) => nodes[i]) });
    node.href = address(node.key);
    node.flagged = node.findings?.some((id) => byId(id).dataset.severity !== "note");
  });
  for (const node of nodes) node.to.forEach((other) => other.from.push(node));

  // A table, then its ancestors.
  function chainOf(table) {
    const chain = [table];
    while (Object.hasOwn(parents, chain.at(-1)) && !chain.includes(parents[chain.at(-1)])) chain.push(parents[chain.at(-1)]);
    return chain;
  }

  // A column has one page, whichever of the tables that inherit it is named.
  function column(table, name) {
    const inherited = chainOf(table).map((owner) => byKey.get(`field:${owner}.${name}`)).find(Boolean);
    return inherited ?? nodes.find((node) => node.type === "field" && node.name === name && node.tables.includes(table));
  }

  // What the reader has typed and opened. The browser keeps a copy with each step of its history.
  const kept = { typed: {}, drawings: new Map(), ...history.state?.kept };
  const keep = (more) => history.replaceState({ ...history.state, kept, ...more }, "");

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
  const fieldLink = (table, { name }, text) => Object.assign(tag("a.link", text), { href: address(`field:${table}.${name}`) });
  const links = (list) => list.map((node) => link(node));

  function facts(entries) {
    const filled = Object.entries(entries).filter(([, content]) => content && content.length !== 0);
    return tag("dl", filled.map(([name, content]) => [tag("dt", name), tag("dd", content)]));
  }

  function findingLink(id) {
    const card = byId(id);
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
    const isUsed = (field) => field.tables.includes(table.name) || [...field.from, ...field.to].some((rule) => scheduled.has(rule.index));
    const isOwn = (node) => column(table.name, node.name) === node && isUsed(node);
    const chain = chainOf(table.name);
    const near = nodes.filter((node) => node.tables?.some((name) => chain.includes(name)));
    const fields = near.filter(isOwn).sort((a, b) => (a.name < b.name ? -1 : 1));
    return {
      roots: table.saves.map((index) => nodes[index]).filter((save) => save.to.length || save.from.length),
      above: facts({ Extends: table.parents.map(tableLink) }),
      below: [
        orders.length > 0 && [tag("h2", "Order of execution"), tag("div.orders", orders)],
        others.length > 0 && [tag("h2", "Rules that no save runs"), tag("ul", others.map((rule) => ruleLine(rule, table.name)))],
        fields.length > 0 && [tag("h2", "Fields that rules use"), tag("p.links", fields.map((field) => fieldLink(table.name, field, field.name)))],
      ],
    };
  }

  function ruleView(rule) {
    const of = (list, wanted) => links(list.filter((node) => (node.type === "field") === wanted));
    return {
      above: facts({
        Runs: [tag("span.link", `${rule.stage} ${rule.operations.join(", ")}`), rule.table && tableLink(rule.table)],
        Filter: rule.filter && tag("code", rule.filter),
        ...Object.fromEntries(Object.entries(rule.declared).map(([label, text]) => [label, text && tag("code", text)])),
        File: tag("span.path", rule.place),
        Findings: rule.findings.map(findingLink),
        "Not understood": rule.gaps.map((reason) => tag("p", reason)),
      }),
      below: facts({ Reads: of(rule.from, true), Writes: of(rule.to, true), "Sets off": of(rule.to, false) }),
    };
  }

  function plainView(node, table) {
    const [before, after] = node.type === "field" ? ["Written by", "Read by"] : ["Caused by", "Runs"];
    const lines = (rules) => rules.length > 0 && tag("ul", rules.map((rule) => ruleLine(rule, node.table)));
    return {
      above: facts({
        Table: table && tableLink(table),
        "Declared on": table !== node.table && tableLink(node.table),
        "Also used on": node.tables?.filter((name) => name !== table && name !== node.table).map(tableLink),
        Findings: node.findings?.map(findingLink),
      }),
      below: facts({ [before]: lines(node.from), [after]: lines(node.to) }),
    };
  }

  function legend() {
    const keys = [["save", "save or event"], ["rule", "rule"], ["field", "field"]];
    const help = "A solid arrow runs, saves or writes; a dashed one is read by; ↺ is back where it began. Click a box, or + for more.";
    return tag("p.legend", keys.map(([type, text]) => tag(`span.key.${type}`, text)), tag("span.quiet", help));
  }

  function showFocus(key) {
    const [, table, name] = key.match(/^field:([^.]*)\.(.*)$/) ?? [];
    const node = byKey.get(key) ?? (name && column(table, name));
    if (!node) return byId("focus").replaceChildren(tag("p", `No active rule touches ${key.replace(":", " ")}.`));
    const { above, below, roots = [node] } = ({ table: tableView, rule: ruleView }[node.type] ?? plainView)(node, table ?? node.table);
    const frame = tag("div.frame");
    const title = tag("h1", name ? `${table}.${node.name}` : node.name, " ", tag("span.quiet", node.kind || node.type));
    byId("focus").replaceChildren(tag("div", title, above, roots.length > 0 && [legend(), frame], below));
    if (!kept.drawings.has(node.key)) kept.drawings.set(node.key, new Map());
    if (roots.length) Drawing.draw(frame, roots, kept.drawings.get(node.key));
  }

  // Each name under which a node matches. A field also goes by the tables that inherit it.
  function matchesOf(node, wanted) {
    const { type, name, key } = node;
    if (type !== "field") {
      const hasId = type === "rule" && wanted.length > 5 && key.slice("rule:".length).toLowerCase().startsWith(wanted);
      return hasId || name.toLowerCase().includes(wanted) ? [{ node, text: name, href: node.href }] : [];
    }
    const typed = wanted.includes(".") && wanted.split(".")[0];
    const owners = new Set([...node.tables, ...(typed && chainOf(typed).includes(node.table) ? [typed] : [])]);
    const named = [...owners].map((owner) => ({ node, text: `${owner}.${name}`, href: address(`field:${owner}.${name}`) }));
    return named.filter(({ text }) => text.toLowerCase().includes(wanted));
  }

  function showMatches() {
    const wanted = byId("find").value.trim().toLowerCase();
    const rank = (node) => ["table", "field", "event", "rule"].indexOf(node.type);
    const closest = (a, b) => rank(a.node) - rank(b.node) || a.text.length - b.text.length;
    const found = (wanted ? nodes.filter((node) => rank(node) >= 0) : tables).flatMap((node) => matchesOf(node, wanted));
    if (wanted) found.sort(closest);
    const note = (node) => ({ table: String(rulesOn(node)), rule: node.table || node.kind })[node.type] ?? node.type;
    const line = ({ node, text, href }) =>
      tag("li", Object.assign(tag("a.link", text), { href, title: text }), tag("span.quiet", note(node)));
    const rest = found.length > MOST_MATCHES ? `${found.length - MOST_MATCHES} more; type to narrow` : "";
    byId("matches").replaceChildren(...found.slice(0, MOST_MATCHES).map(line), tag("li.quiet", found.length ? rest : "Nothing matches."));
  }

  const filters = ["text-filter", "severity-filter", "code-filter"].map(byId).filter(Boolean);

  function filterFindings() {
    if (!filters.length) return;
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
    filterFindings();
    const target = exploring || key === "results" ? null : byId(key);
    if (target?.matches(".card")) Object.assign(target, { open: true, hidden: false });
    if (history.state?.scroll !== undefined) scrollTo(0, history.state.scroll);
    else if (target) target.scrollIntoView();
    else scrollTo(0, 0);
    keep();
  }

  for (const control of [...filters, byId("find")]) {
    control.value = kept.typed[control.id] ?? "";
    control.addEventListener("input", () => {
      kept.typed[control.id] = control.value;
      keep();
      (filters.includes(control) ? filterFindings : showMatches)();
    });
  }
  addEventListener("click", () => keep({ scroll: scrollY }));
  addEventListener("hashchange", route);
  // A folded card would print without its witness.
  addEventListener("beforeprint", () => {
    const closed = [...document.querySelectorAll("details.card:not([open]), details.rest:not([open])")];
    const unfold = (open) => closed.forEach((each) => Object.assign(each, { open }));
    unfold(true);
    addEventListener("afterprint", () => unfold(false), { once: true });
  });
  history.scrollRestoration = "manual";
  showMatches();
  route();
})();
