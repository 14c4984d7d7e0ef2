// XMLDocument2 and XMLNode. xml_trees.py does the parsing. Of XPath, only paths of names are followed.

// For each XMLNode: its name, attributes, children and parent, or for text, its value.
const xmlTrees = new WeakMap();
const PATH_OF_NAMES = /^(\/\/?[A-Za-z_][\w.-]*)+$/;
const escapeText = escaping('&<>');

function XMLNode() {}

function nodeOf(tree) {
  if (!tree) return null;
  xmlTrees.set((tree.node ??= new XMLNode()), tree);
  return tree.node;
}

const textIn = (tree) => tree.value ?? tree.children.map(textIn).join('');
const descendantsOf = (tree) => tree.children.flatMap((child) => [child, ...descendantsOf(child)]);

function markupOf({ name, value, attributes, children }) {
  if (value !== undefined) return name === '#text' ? textOf(escapeText(value)) : `<![CDATA[${value}]]>`;
  const pairs = Object.entries(attributes).sort(([first], [second]) => (first < second ? -1 : 1));
  const tag = [name, ...pairs.map(([key, text]) => `${key}="${textOf(escapeHTML(text))}"`)].join(' ');
  return children.length ? `<${tag}>${children.map(markupOf).join('')}</${name}>` : `<${tag}/>`;
}

function ofTree(action) {
  return strict(function (...args) {
    return action(xmlTrees.get(this), ...args.map(textOf));
  });
}

Object.assign(XMLNode.prototype, {
  getNodeName: ofTree((tree) => tree.name),
  getNodeValue: ofTree((tree) => fromStored(tree.value ?? null)),
  getTextContent: ofTree((tree) => fromStored(textIn(tree))),
  getFirstChild: ofTree((tree) => nodeOf(tree.children[0])),
  getLastChild: ofTree((tree) => nodeOf(tree.children.at(-1))),
  hasAttribute: ofTree((tree, name) => Object.hasOwn(tree.attributes, name)),
  getAttribute: ofTree((tree, name) =>
    Object.hasOwn(tree.attributes, name) ? fromStored(tree.attributes[name]) : unmodelled('XMLNode.getAttribute'),
  ),
  setAttribute(name, value) {
    xmlTrees.get(this).attributes[textOf(name)] = textOf(value);
  },
  isCDATANode: ofTree((tree) => tree.name === '#cdata-section'),
  toString: ofTree((tree) => fromStored(markupOf(tree))),
  getChildNodeIterator: ofTree(({ children }) => {
    let position = 0;
    return { hasNext: () => position < children.length, next: () => nodeOf(children[position++]) };
  }),
});
Object.setPrototypeOf(checked('XMLNode', XMLNode.prototype), partial('XMLNode', {}));

api.XMLDocument2 = function (...args) {
  let top = { children: [] };
  let [isKnown, reportsCdata, lastFound, parent] = [!args.length, false, [], undefined];
  const known = (name, action) => (...given) =>
    isKnown && !given.some(holdsUnknown) ? action(...given) : unmodelled(`XMLDocument2.${name}`);

  function firstAt(name, use) {
    return known(name, (path) => {
      if (!PATH_OF_NAMES.test(textOf(path))) return unmodelled(`XMLDocument2.${name}`);
      let found = [top];
      for (const [, slashes, wanted] of textOf(path).matchAll(/(\/+)([^/]+)/g)) {
        const below = new Set(found.flatMap((tree) => (slashes === '/' ? tree.children : descendantsOf(tree))));
        found = descendantsOf(top).filter((tree) => tree.name === wanted && below.has(tree));
      }
      return use((lastFound = found)[0]);
    });
  }

  function create(name, children) {
    const tree = { name: textOf(name), attributes: {}, children };
    (parent ?? top.children[0] ?? top).children.push(tree);
    return nodeOf(tree);
  }

  return partial('XMLDocument2', {
    parseXML(text) {
      const root = holdsUnknown(text) ? null : host('parse_xml', textOf(text), reportsCdata);
      [top, isKnown, parent] = [{ children: root ? [root] : [] }, root !== null, undefined];
      return isKnown || unmodelled('XMLDocument2.parseXML');
    },
    setEnableCDATAReporting: (isOn) => void (reportsCdata = truthy(isOn)),
    getDocumentElement: known('getDocumentElement', () => nodeOf(top.children[0])),
    getNode: firstAt('getNode', nodeOf),
    getFirstNode: firstAt('getFirstNode', nodeOf),
    getNodeText: firstAt('getNodeText', (tree) => (tree ? fromStored(textIn(tree)) : null)),
    getNextNode: known('getNextNode', (node) => {
      const position = lastFound.indexOf(xmlTrees.get(node));
      return position < 0 ? unmodelled('XMLDocument2.getNextNode') : nodeOf(lastFound[position + 1]);
    }),
    createElement: (name) => create(name, []),
    createElementWithTextValue: (name, text) =>
      create(name, [{ name: '#text', value: textOf(text), attributes: {}, children: [] }]),
    setCurrentElement: (node) => void ((parent = xmlTrees.get(node)) || (isKnown = false)),
    toString: known('toString', () =>
      fromStored(`<?xml version="1.0" encoding="UTF-8"?>${top.children.map(markupOf).join('')}`),
    ),
  });
};
