// Classes that act on rows, in terms of GlideRecord. `new_GlideQuery` is the constructor of GlideQuery.
// An instance's prototype is its class's name, so a method that is not in the library is an unknown call.

function instance(type, slots) {
  var made = Object.create(type);
  for (var key in slots) made[key] = slots[key];
  return made;
}

function new_GlideMultipleUpdate(table) {
  var rows = new GlideRecord(table);
  rows.setWorkflow(false);
  rows.autoSysFields(false);
  return instance(GlideMultipleUpdate, { rows: rows });
}
function GlideMultipleUpdate_addQuery() {
  return this.rows.addQuery(...arguments);
}
function GlideMultipleUpdate_addEncodedQuery(query) {
  this.rows.addEncodedQuery(query);
}
function GlideMultipleUpdate_addNullQuery(field) {
  return this.rows.addNullQuery(field);
}
function GlideMultipleUpdate_addNotNullQuery(field) {
  return this.rows.addNotNullQuery(field);
}
function GlideMultipleUpdate_setValue(field, value) {
  this.rows.setValue(field, value);
}
function GlideMultipleUpdate_execute() {
  this.rows.updateMultiple();
}
function GlideMultipleUpdate_changeValue(field, old, value) {
  this.rows.addQuery(field, old);
  this.rows.setValue(field, value);
  this.rows.updateMultiple();
}

function new_GlideSysAttachment() {
  return GlideSysAttachment;
}
function attach(table, sysId, name, type, size) {
  var row = new GlideRecord('sys_attachment');
  row.initialize();
  row.table_name = table;
  row.table_sys_id = sysId;
  row.file_name = name;
  row.content_type = type;
  row.size_bytes = size;
  return row.insert();
}
function GlideSysAttachment_write(record, name, type) {
  return attach(record.getTableName(), record.getUniqueValue(), name, type, __knockon.someNumber());
}
function GlideSysAttachment_writeBase64(record, name, type) {
  return GlideSysAttachment_write(record, name, type);
}
function GlideSysAttachment_writeContentStream(record, name, type) {
  return GlideSysAttachment_write(record, name, type);
}
function GlideSysAttachment_getAttachments(table, sysId) {
  var rows = new GlideRecord('sys_attachment');
  rows.addQuery('table_name', table);
  rows.query('table_sys_id', sysId);
  return rows;
}
function GlideSysAttachment_copy(table, sysId, toTable, toSysId) {
  var rows = GlideSysAttachment_getAttachments(table, sysId);
  while (rows.next()) attach(toTable, toSysId, rows.file_name, rows.content_type, rows.size_bytes);
  return __knockon.someValue();
}
function GlideSysAttachment_deleteAttachment(sysId) {
  var row = new GlideRecord('sys_attachment');
  if (row.get('sys_id', sysId)) row.deleteRecord();
}
