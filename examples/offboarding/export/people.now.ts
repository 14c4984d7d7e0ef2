import { BooleanColumn, BusinessRule, ReferenceColumn, StringColumn, Table } from '@servicenow/sdk/core'

Table({ name: 'u_employee', display: 'name', schema: { name: StringColumn(), active: BooleanColumn() } })

Table({
    name: 'u_device',
    display: 'tag',
    schema: { tag: StringColumn(), holder: ReferenceColumn({ referenceTable: 'u_employee' }) },
})

Table({
    name: 'u_role_grant',
    schema: { employee: ReferenceColumn({ referenceTable: 'u_employee' }), role: StringColumn() },
})

BusinessRule({
    $id: 'freeze',
    name: 'Freeze the devices of leavers',
    table: 'u_device',
    when: 'before',
    action: ['update'],
    filterCondition: 'holderVALCHANGES',
    script: `
        if (previous.holder && !previous.holder.active) {
            current.holder = previous.getValue('holder');
        }`,
})

BusinessRule({
    $id: 'custodian',
    name: 'A custodian must hand back devices first',
    table: 'u_role_grant',
    when: 'before',
    action: ['delete'],
    filterCondition: 'role=custodian',
    script: `
        var device = new GlideRecord('u_device');
        if (device.get('holder', current.getValue('employee'))) {
            gs.addErrorMessage('This custodian still holds ' + device.tag);
            current.setAbortAction(true);
        }`,
})
