// The platform's helper classes that rules lean on, and outbound calls, which are listed and never made.

api.Class = {
  create: () =>
    function (...args) {
      this.initialize?.(...args);
    },
};

Object.extendsObject = (parent, members) => {
  if (isUnknown(parent)) return Object.setPrototypeOf({ initialize: nothing, ...members }, parent);
  return Object.assign(Object.create(parent.prototype), members);
};
Object.extend = Object.assign;
Object.clone = (object) => ({ ...object });

api.AbstractAjaxProcessor = api.Class.create();
api.AbstractAjaxProcessor.prototype.getParameter = () => undefined;

// Static methods that may also be called on an instance.
function utility(name, members) {
  const type = Object.assign(function () {
    return api[name];
  }, members);
  api[name] = partial(name, type);
}

const isNull = (value) => value === null || value === undefined;
function indexIn(list, item, from = 0) {
  const first = from < 0 ? list.length + from : from;
  return Array.from(list).findIndex((each, index) => index >= first && truthy(helpers['=='](each, item)));
}
const unique = (list) => Array.from(list).filter((each, index) => indexIn(list, each) === index);
const ENTITIES = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };
const escaping = (marks) =>
  strict((text) => [...marks].reduce((result, mark) => result.replaceAll(mark, ENTITIES[mark]), textOf(text)));

utility('JSUtil', {
  ...ignoring('logObject'),
  nil: isNil,
  notNil: (value) => !isNil(value),
  has: strict((value) => !isNull(value)),
  doesNotHave: strict(isNull),
  isEmpty: strict((value) => isNil(value) || (!isScalar(value) && !elements.has(value) && !Object.keys(value).length)),
  toBoolean: strict((value) => (typeof value === 'number' ? value !== 0 : textOf(value) === 'true')),
  getBooleanValue: (record, field) => strict((text) => text === '1' || text === 'true')(record.getValue(field)),
  contains: strict((container, item) => indexIn(Object.values(container), item) >= 0),
  type_of: strict((value) => (isNull(value) ? 'null' : typeof value)),
  escapeText: escaping('&<>'),
});

utility('ArrayUtil', {
  contains: strict((list, item) => indexIn(list, item) >= 0),
  indexOf: strict(indexIn),
  unique: strict(unique),
  concat: strict((list, more) => (list.push(...more), list)),
  union: strict((...lists) => unique(lists.flat())),
  diff: strict((list, ...others) => unique(list).filter((each) => indexIn(others.flat(), each) < 0)),
  intersect: strict((list, ...others) => unique(list).filter((each) => others.every((o) => indexIn(o, each) >= 0))),
  convertArray: strict((list) => Array.from(list)),
  ensureArray: strict((value) => (Array.isArray(value) ? value : isNull(value) ? [] : [value])),
});

utility('GlideStringUtil', {
  nil: isNil,
  notNil: (value) => !isNil(value),
  escapeHTML: escaping('&<>"'),
  isEligibleSysID: strict((text) => isSysId(textOf(text))),
  escapeQueryTermSeparator: strict((text) => textOf(text).replaceAll('^', '^^')),
  urlEncode: api.gs.urlEncode,
  base64Encode: api.gs.base64Encode,
  base64Decode: api.gs.base64Decode,
});

utility('GlideFilter', {
  checkRecord: strict((record, query) => on(record, 'matches', textOf(query))),
});

api.SNC = partial('SNC', { Filter: partial('SNC.Filter', { checkRecord: api.GlideFilter.checkRecord }) });

utility('GlideGuid', { generate: api.gs.generateGUID });
utility('GlideProperties', { get: api.gs.getProperty });

function hierarchy(name) {
  return strict(function (table) {
    const { chain, family } = host('table', textOf(table));
    return partial(name, {
      getName: () => chain[0],
      getTables: () => javaList([...chain]),
      getTableExtensions: () => javaList(family.slice(1)),
      getAllExtensions: () => javaList([...family]),
      getHierarchy: () => javaList([...chain, ...family.slice(1)]),
      getBase: () => chain[1] ?? chain[0],
      getRoot: () => chain.at(-1),
      getAbsoluteBase: () => chain.at(-1),
      hasExtensions: () => family.length > 1,
      tableExists: () => api.gs.tableExists(table),
    });
  });
}
api.TableUtils = hierarchy('TableUtils');
api.GlideTableHierarchy = hierarchy('GlideTableHierarchy');
api.j2js = (value) => value;

function outboundMessage(protocol) {
  return function (...names) {
    const request = { method: '', target: names.map(textOf).join(' ') };
    // Headers are left out, since they hold credentials.
    const content = new Map();
    const parameter = (name, value) => void content.set(textOf(name), textOf(value));
    const send = () => {
      const detail = [...content].map((pair) => pair.join(' ')).sort().join(', ');
      host('effect', 'outbound', [protocol, request.method, request.target].filter(Boolean).join(' '), detail);
      host('gap', `makes a ${protocol} call, whose answer is not known`);
      return unknown();
    };
    const modelled = {
      setEndpoint: (address) => void (request.target = textOf(address)),
      setHttpMethod: (method) => void (request.method = textOf(method).toUpperCase()),
      setRequestBody: (body) => parameter('body', body),
      setQueryParameter: parameter,
      setStringParameter: parameter,
      setStringParameterNoEscape: parameter,
      execute: send,
      executeAsync: send,
    };
    const member = (_, key) => (key in modelled || typeof key === 'symbol' ? modelled[key] : unknown());
    return new Proxy(modelled, { get: member });
  };
}
api.sn_ws = partial('sn_ws', { RESTMessageV2: outboundMessage('REST'), SOAPMessageV2: outboundMessage('SOAP') });
api.RESTMessage = api.sn_ws.RESTMessageV2;
api.SOAPMessage = api.sn_ws.SOAPMessageV2;
