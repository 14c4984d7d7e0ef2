// JSUtil and ArrayUtil.

const isNull = (value) => value === null || value === undefined;
const isWrapper = (value) => [String, Number, Boolean].some((type) => value instanceof type);

function indexIn(list, item, from = 0) {
  const first = from < 0 ? list.length + from : from;
  return Array.from(list).findIndex((each, index) => index >= first && truthy(helpers['=='](each, item)));
}

const holds = (list, item) => Array.from(list).some((each) => truthy(helpers['==='](each, item)));

// Of identical items, the last stays.
function unique(list) {
  const items = Array.from(list);
  if (items.some(isUnknown)) guess();
  return items.filter((each, index) => items.lastIndexOf(each) <= index);
}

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
  type_of: strict((value) => (isNull(value) ? 'null' : typeof (isWrapper(value) ? value.valueOf() : value))),
  escapeText: escaping('&<>'),
  unescapeText: unescaping('&<>'),
  escapeAttr: unlessMatching(/[<>"'\n]/, 'JSUtil.escapeAttr', escaping('&')),
  unescapeAttr: unlessMatching(/&(?!amp;)#?\w+;/, 'JSUtil.unescapeAttr', unescaping('&')),
});

utility('ArrayUtil', {
  contains: strict((list, item) => indexIn(list, item) >= 0),
  indexOf: strict(indexIn),
  unique: strict(unique),
  concat: strict((list, more) => (list.push(...more), list)),
  union: strict((...lists) => unique(lists.flat())),
  diff: strict((list, ...others) => unique(list).filter((each) => !holds(others.flat(), each))),
  intersect: strict((list, ...others) => unique(list).filter((each) => others.every((other) => holds(other, each)))),
  convertArray: strict((list) => Array.from(list)),
  ensureArray: strict((value) => (Array.isArray(value) ? value : isNull(value) ? [] : [value])),
});

api.j2js = (value) => (Array.isArray(value) ? Array.from(value) : value);
