// GlideSysAttachment. An attachment is its row of sys_attachment, and its content is not kept.

function attach(table, sysId, name, type, size) {
  const row = new GlideRecord('sys_attachment');
  Object.assign(row, { table_name: table, table_sys_id: sysId, file_name: name, content_type: type, size_bytes: size });
  return row.insert();
}

function attachTo(record, name, type) {
  return attach(record.getTableName(), record.getUniqueValue(), name, type, unknown());
}

function attachmentsOf(table, sysId) {
  const rows = new GlideRecord('sys_attachment');
  rows.addQuery('table_name', table);
  rows.query('table_sys_id', sysId);
  return rows;
}

utility('GlideSysAttachment', {
  write: attachTo,
  writeBase64: attachTo,
  writeContentStream: attachTo,
  getAttachments: attachmentsOf,
  copy(table, sysId, toTable, toSysId) {
    const rows = attachmentsOf(table, sysId);
    while (rows.next()) attach(toTable, toSysId, rows.file_name, rows.content_type, rows.size_bytes);
    return unknown();
  },
  deleteAttachment(sysId) {
    const row = new GlideRecord('sys_attachment');
    if (row.get('sys_id', sysId)) row.deleteRecord();
  },
});
