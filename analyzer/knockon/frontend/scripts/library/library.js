// Built-in functions that are simplest to model in JavaScript itself. They are inlined like a rule's own
// functions and never executed. `Array_map` is the method `map` of arrays, `JSUtil_nil` is `JSUtil.nil`.

function Array_forEach(callback, self) {
  for (var i = 0, n = this.length; i < n; i++) callback.call(self, this[i], i, this);
}
function Array_map(callback, self) {
  var results = [];
  for (var i = 0, n = this.length; i < n; i++) results.push(callback.call(self, this[i], i, this));
  return results;
}
function Array_filter(callback, self) {
  var kept = [];
  for (var i = 0, n = this.length; i < n; i++) if (callback.call(self, this[i], i, this)) kept.push(this[i]);
  return kept;
}
function Array_findIndex(callback, self) {
  for (var i = 0, n = this.length; i < n; i++) if (callback.call(self, this[i], i, this)) return i;
  return -1;
}
function Array_find(callback, self) {
  for (var i = 0, n = this.length; i < n; i++) if (callback.call(self, this[i], i, this)) return this[i];
}
function Array_some(callback, self) {
  return this.findIndex(callback, self) >= 0;
}
function Array_every(callback, self) {
  for (var i = 0, n = this.length; i < n; i++) if (!callback.call(self, this[i], i, this)) return false;
  return true;
}
function Array_reduce(callback, total) {
  var i = 0;
  if (arguments.length < 2) {
    if (!this.length) throw "TypeError";
    total = this[i++];
  }
  for (var n = this.length; i < n; i++) total = callback(total, this[i], i, this);
  return total;
}
function Array_indexOf(sought, from) {
  for (var i = from || 0; i < this.length; i++) if (this[i] === sought) return i;
  return -1;
}
function Array_includes(sought) {
  return this.indexOf(sought) >= 0;
}
// What sort() and replace() do with a callback, as far as its effects go.
function Array_comparisons(compare) {
  var copy = this.flat();
  for (var i = 0; i < copy.length; i++) compare(copy[i], copy[i + 1]);
}
function Array_replacements(replace) {
  var results = [];
  for (var i = 0; i < this.length; i++) results.push(replace(this[i], this[i + 1], this[i + 2], this[i + 3]));
  return results;
}

function Object_assign(target) {
  target.valueOf; // Throws on null or undefined.
  for (var i = 1; i < arguments.length; i++) for (var key in arguments[i]) target[key] = arguments[i][key];
  return target;
}
function Object_extend(target, source) {
  return Object.assign(target, source);
}
function Object_clone(source) {
  return Object.assign({}, source);
}
function Object_values(source) {
  return Object.keys(source).map(function (key) { return source[key]; });
}
function Object_entries(source) {
  return Object.keys(source).map(function (key) { return [key, source[key]]; });
}

function JSUtil_nil(item) {
  return gs.nil(item);
}
function JSUtil_notNil(item) {
  return !gs.nil(item);
}
function JSUtil_has(item) {
  return item !== null && item !== undefined;
}
function JSUtil_doesNotHave(item) {
  return item === null || item === undefined;
}
function JSUtil_toBoolean(item) {
  if (typeof item == 'boolean') return item;
  return typeof item == 'number' ? item != 0 : '' + item == 'true';
}
function JSUtil_getBooleanValue(record, field) {
  var value = record.getValue(field);
  return value == '1' || value == 'true';
}

function ArrayUtil_indexOf(array, sought, from) {
  var first = from === undefined ? 0 : from < 0 ? array.length + from : from;
  return array.findIndex(function (item, index) { return index >= first && item == sought; });
}
function ArrayUtil_contains(array, sought) {
  return array.some(function (item) { return item == sought; });
}
function ArrayUtil_concat(target, added) {
  for (var i = 0; i < added.length; i++) target.push(added[i]);
  return target;
}
