import { BusinessRule, IntegerColumn, ReferenceColumn, StringColumn, Table } from '@servicenow/sdk/core'

Table({ name: 'u_person', display: 'name', schema: { name: StringColumn(), clearance: IntegerColumn() } })

Table({
    name: 'u_asset',
    display: 'tag',
    schema: { tag: StringColumn(), level: IntegerColumn(), holder: ReferenceColumn({ referenceTable: 'u_person' }) },
})

BusinessRule({
    $id: 'fourth',
    name: 'A fourth asset lowers clearance',
    table: 'u_asset',
    when: 'after',
    action: ['insert', 'update'],
    filterCondition: 'holderVALCHANGES^holderISNOTEMPTY',
    script: `
        var held = new GlideRecord('u_asset');
        held.addQuery('holder', current.getValue('holder'));
        held.query();
        if (held.getRowCount() > 3) {
            var person = current.holder.getRefRecord();
            person.clearance = Number(person.getValue('clearance')) - 1;
            person.update();
        }`,
})

BusinessRule({
    $id: 'recall',
    name: 'Recall assets above clearance',
    table: 'u_person',
    when: 'after',
    action: ['update'],
    filterCondition: 'clearanceVALCHANGES',
    script: `
        var asset = new GlideRecord('u_asset');
        asset.addQuery('holder', current.getUniqueValue());
        asset.addQuery('level', '>', current.getValue('clearance'));
        asset.query();
        while (asset.next()) {
            asset.holder = '';
            asset.update();
        }`,
})
