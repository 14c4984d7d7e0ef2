// GlideQuery, with the Stream and the Optional that hold what it finds, in terms of GlideRecord.

// An Optional holds a function that gives its value, which runs when the value is first asked for.
function Optional_lazy(supply) {
  return instance(Optional, { supply: supply, isSettled: false, value: undefined });
}
function held(optional) {
  if (!optional.isSettled) {
    optional.value = optional.supply();
    optional.isSettled = true;
  }
  return optional.value;
}
function holding(value) {
  return instance(Optional, { supply: null, isSettled: true, value: value });
}
function Optional_of(value) {
  if (value == null) throw 'Error';
  return holding(value);
}
function Optional_empty() {
  return holding(undefined);
}
function Optional_get() {
  if (held(this) == null) throw 'Error';
  return this.value;
}
function Optional_orElse(fallback) {
  return held(this) == null ? fallback : this.value;
}
function Optional_isPresent() {
  return held(this) != null;
}
function Optional_isEmpty() {
  return held(this) == null;
}
function Optional_ifPresent(action) {
  if (held(this) != null) action(this.value);
}
function Optional_map(action) {
  return Optional_lazy(() => (held(this) == null ? undefined : action(this.value)));
}
function Optional_flatMap(action) {
  return Optional_lazy(() => (held(this) == null ? undefined : action(this.value).orElse(undefined)));
}
function Optional_filter(test) {
  return Optional_lazy(() => (held(this) != null && test(this.value) ? this.value : undefined));
}

// A Stream holds a function that hands each item to a visitor, until that gives true. It then gives true too.
function streamOf(until) {
  return instance(Stream, { until: until });
}
function Stream_fromArray(list) {
  return streamOf((visit) => list.some((item) => visit(item)));
}
function Stream_map(action) {
  return streamOf((visit) => this.until((item) => visit(action(item))));
}
function Stream_flatMap(action) {
  return streamOf((visit) => this.until((item) => action(item).some(visit)));
}
function Stream_filter(test) {
  return streamOf((visit) => this.until((item) => test(item) && visit(item)));
}
function Stream_limit(count) {
  return streamOf((visit) => {
    var left = count, isStopped = false;
    if (left > 0) this.until((item) => (isStopped = !!visit(item)) || --left <= 0);
    return isStopped;
  });
}
function Stream_chunk(count) {
  return streamOf((visit) => {
    var batch = [];
    var isStopped = this.until((item) => batch.push(item) >= count && visit(batch.splice(0)));
    return isStopped || (batch.length > 0 && visit(batch));
  });
}
function Stream_forEach(action) {
  this.until((item) => (action(item), false));
}
function Stream_reduce(action, total) {
  this.until((item) => ((total = action(total, item)), false));
  return total;
}
function Stream_some(test) {
  return !!this.until((item) => test(item));
}
function Stream_every(test) {
  return !this.until((item) => !test(item));
}
function Stream_find(test) {
  var found;
  this.until((item) => (!test || test(item)) && ((found = item), true));
  return holding(found);
}
function Stream_toArray(count) {
  var items = [];
  if (count > 100) __knockon.doubt('asks a Stream for an array of over 100 items, which it may refuse');
  if (count > 0) this.until((item) => items.push(item) >= count);
  return items;
}

// A query is its table, its clauses (lists of terms, of which one must hold), and its other steps.
function new_GlideQuery(table) {
  var empty = { table: table, clauses: [], steps: [], groups: [], totals: [], isSecure: false, isOpenToAnd: true };
  return instance(GlideQuery, empty);
}
function changed(query, changes) {
  var made = new_GlideQuery(query.table);
  for (var key of ['clauses', 'steps', 'groups', 'totals', 'isSecure', 'isOpenToAnd']) {
    made[key] = key in changes ? changes[key] : query[key];
  }
  return made;
}
function withStep(query, step) {
  return changed(query, { steps: query.steps.concat([step]) });
}
function withClauses(query, clauses) {
  if (!query.isOpenToAnd) throw 'Error';
  return changed(query, { clauses: query.clauses.concat(clauses) });
}
function withAlternative(query, term) {
  if (query.clauses.length != 1) throw 'Error';
  return changed(query, { clauses: [query.clauses[0].concat([term])], isOpenToAnd: false });
}
function termOf(field, operator, value, count) {
  if (count > 2 && value === undefined) __knockon.doubt('gives where() no value, so that its operator becomes the value');
  var term = count < 3 ? [field, '=', operator] : [field, operator, value];
  __knockon.checkOperator(term[1], term[2]);
  return term;
}
function GlideQuery_where(field, operator, value) {
  return withClauses(this, arguments.length == 1 ? field.clauses : [[termOf(field, operator, value, arguments.length)]]);
}
function GlideQuery_orWhere(field, operator, value) {
  if (arguments.length == 1) return __knockon.gap('gives orWhere() a query of its own');
  return withAlternative(this, termOf(field, operator, value, arguments.length));
}
function GlideQuery_whereNull(field) {
  return withClauses(this, [[[field, 'ISEMPTY', '']]]);
}
function GlideQuery_whereNotNull(field) {
  return withClauses(this, [[[field, 'ISNOTEMPTY', '']]]);
}
function GlideQuery_orWhereNull(field) {
  return withAlternative(this, [field, 'ISEMPTY', '']);
}
function GlideQuery_orWhereNotNull(field) {
  return withAlternative(this, [field, 'ISNOTEMPTY', '']);
}
function GlideQuery_parse(table, query) {
  return withStep(new_GlideQuery(table), (record) => record.addEncodedQuery(query));
}
function GlideQuery_orderBy(field) {
  return withStep(this, (record) => (__knockon.checkField(record, field, 'is sorted by'), record.orderBy(field)));
}
function GlideQuery_orderByDesc(first, field) {
  return withStep(this, (record) => {
    __knockon.checkField(record, field || first);
    return field ? record.orderByAggregate(first, field) : record.orderByDesc(first);
  });
}
function GlideQuery_limit(count) {
  return withStep(this, (record) => record.setLimit(count));
}
function GlideQuery_having(name, field, operator, value) {
  return withStep(this, (record) => record.addHaving(name, field, operator, value));
}
function GlideQuery_disableWorkflow() {
  return withStep(this, (record) => (__knockon.checkGlobal(record), record.setWorkflow(false)));
}
function GlideQuery_disableAutoSysFields() {
  return withStep(this, (record) => record.autoSysFields(false));
}
function GlideQuery_forceUpdate() {
  return withStep(this, (record) => record.setForceUpdate(true));
}
function GlideQuery_withAcls() {
  return changed(this, { isSecure: true });
}
function GlideQuery_groupBy() {
  return changed(this, { groups: this.groups.concat(...arguments) });
}
function GlideQuery_aggregate(name, field) {
  return changed(this, { totals: this.totals.concat([[name.toLowerCase(), field]]) });
}

function openFor(query, isAggregate) {
  if (isAggregate && query.isSecure) throw 'Error';
  var record = new (isAggregate ? GlideAggregate : query.isSecure ? GlideRecordSecure : GlideRecord)(query.table);
  for (var clause of query.clauses) {
    var condition = null;
    for (var [field, operator, value] of clause) {
      __knockon.checkField(record, field, operator, value);
      var text = operator === 'BETWEEN' ? value.join('@') : value;
      condition = condition ? condition.addOrCondition(field, operator, text) : record.addQuery(field, operator, text);
    }
  }
  for (var step of query.steps) step(record);
  return record;
}
function GlideQuery_toGlideRecord() {
  if (this.groups.length && !this.totals.length) throw 'Error';
  var record = openFor(this, this.totals.length > 0);
  for (var field of this.groups) record.groupBy(field);
  for (var total of this.totals) record.addAggregate(total[0], total[1]);
  if (this.totals.length && !this.groups.length) record.setGroup(false);
  return record;
}
function totalOf(record, name, field) {
  var text = record.getAggregate(name, field);
  if (name === 'min' || name === 'max') return __knockon.typed(record, field, text);
  return name === 'count' || text ? Number(text) : null;
}
function rowOf(query, record, fields) {
  if (!query.totals.length) return __knockon.plainRow(record, fields);
  var row = { group: {} };
  for (var field of query.groups) row.group[field] = __knockon.typed(record, field, record.getValue(field)) ?? '';
  for (var [name, of] of query.totals) {
    if (of) (row[name] = row[name] || {})[of] = totalOf(record, name, of);
    else row[name] = totalOf(record, name);
  }
  return row;
}
function queried(query, fields) {
  var record = query.toGlideRecord();
  for (var field of fields) __knockon.checkField(record, field);
  record.query();
  return record;
}
function GlideQuery_select() {
  var fields = [].concat(...arguments);
  return streamOf((visit) => {
    var record = queried(this, fields);
    while (record._next()) if (visit(rowOf(this, record, fields))) return true;
    return false;
  });
}
function GlideQuery_selectOne() {
  var fields = [].concat(...arguments), record = queried(this.limit(1), fields);
  return holding(record._next() ? rowOf(this, record, fields) : undefined);
}
function rowById(query, sysId, fields) {
  var record = openFor(changed(query, { clauses: [], steps: [] }), false);
  return record.get(sysId) ? __knockon.plainRow(record, fields) : undefined;
}
function GlideQuery_get(sysId, fields) {
  if (this.clauses.length) __knockon.doubt('calls get() on a GlideQuery with conditions, which it may ignore');
  return holding(rowById(this, sysId, fields || []));
}
function GlideQuery_getBy(values, fields) {
  var query = this;
  for (var field in values) query = changed(query, { clauses: query.clauses.concat([[[field, '=', values[field]]]]) });
  return query.selectOne(Object.keys(values).concat(fields || []));
}
function simpleTotal(query, name, field) {
  var record = openFor(query, true);
  if (field) __knockon.checkField(record, field, name);
  record.addAggregate(name, field);
  record.query();
  record._next();
  return totalOf(record, name, field);
}
function GlideQuery_count() {
  return simpleTotal(this, 'count');
}
function GlideQuery_sum(field) {
  return holding(simpleTotal(this, 'sum', field));
}
function GlideQuery_avg(field) {
  return holding(simpleTotal(this, 'avg', field));
}
function GlideQuery_min(field) {
  return holding(simpleTotal(this, 'min', field));
}
function GlideQuery_max(field) {
  return holding(simpleTotal(this, 'max', field));
}

function fill(record, changes) {
  for (var field in changes) {
    __knockon.checkField(record, field, 'is set to', changes[field]);
    record.setValue(field, changes[field]);
  }
}
function afterSave(query, sysId, changes, fields) {
  if (!sysId) throw 'Error';
  return Optional_lazy(() => rowById(query, sysId, Object.keys(changes).concat(fields || [])));
}
function GlideQuery_insert(changes, fields) {
  var record = openFor(this, false);
  fill(record, changes);
  return afterSave(this, record.insert(), changes, fields);
}
function updateFirst(query, changes, fields, otherwise) {
  var record = queried(query.limit(1), []);
  if (!record._next()) return otherwise();
  fill(record, changes);
  return afterSave(query, record.update(), changes, fields);
}
function GlideQuery_update(changes, fields) {
  if (!this.clauses.some((clause) => clause[0][0] === 'sys_id')) throw 'Error';
  return updateFirst(this, changes || {}, fields, () => {
    throw 'Error';
  });
}
function GlideQuery_insertOrUpdate(changes, fields) {
  var insert = () => this.insert(changes, fields);
  if (!changes.sys_id) return insert();
  var query = changed(this, { clauses: this.clauses.concat([[['sys_id', '=', changes.sys_id]]]) });
  return updateFirst(query, changes, fields, insert);
}
function GlideQuery_updateMultiple(changes) {
  var record = openFor(this, false);
  fill(record, changes);
  record.updateMultiple();
  return { rowCount: __knockon.someNumber() };
}
function GlideQuery_deleteMultiple() {
  openFor(this, false).deleteMultiple();
}
function GlideQuery_del() {
  this.deleteMultiple();
}
