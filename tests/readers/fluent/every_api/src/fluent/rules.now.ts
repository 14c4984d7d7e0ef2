import {
    Acl,
    BusinessRule,
    DataLookup,
    DataPolicy,
    EmailNotification,
    Property,
    Record,
    Role,
    ScriptAction,
    ScriptInclude,
    Sla,
} from '@servicenow/sdk/core'
import { announce, mayWrite, stamp } from '../server/jobs'

const JOB = 'x_acme_shop_job'

export const mechanic = Role({ name: 'x_acme_shop.mechanic' })
export const foreman = Role({ name: 'x_acme_shop.foreman', containsRoles: [mechanic, 'itil'] })

BusinessRule({ $id: Now.ID['stamp'], name: 'Stamp', table: JOB, action: ['insert'], script: stamp })

BusinessRule({
    $id: Now.ID['later'],
    name: 'Later',
    table: JOB,
    when: 'async',
    action: ['update'],
    roleConditions: [mechanic],
    condition: 'current.hours > 8',
    script: `gs.eventQueue('x_acme_shop.long', current, current.title);`,
})

BusinessRule({
    $id: Now.ID['overridden'],
    name: 'Overridden',
    table: JOB,
    order: 1200,
    action: ['update'],
    filterCondition: 'rush=true^EQ',
    $override: { template: 'hours=1^EQ' },
})

BusinessRule({
    $id: Now.ID['uncalled'],
    name: 'Uncalled',
    table: JOB,
    action: ['update'],
    script: 'function onBefore(current, previous) { current.note = "never"; }',
})

BusinessRule({
    $id: Now.ID['called'],
    name: 'Called',
    table: JOB,
    action: ['delete'],
    executeFunction: true,
    script: 'function onBefore(current, previous) { current.setAbortAction(current.rush); }',
})

ScriptInclude({ $id: Now.ID['rates'], name: 'Rates', script: 'function Rates() { return 40; }' })

ScriptAction({ $id: Now.ID['announce'], name: 'Announce', active: true, eventName: 'x_acme_shop.long', script: announce })
ScriptAction({ $id: Now.ID['idle'], name: 'Idle', eventName: 'x_acme_shop.long', script: 'current.deleteRecord();' })

Property({ $id: Now.ID['rate'], name: 'x_acme_shop.rate', type: 'integer', value: 40 })

DataPolicy({
    $id: Now.ID['closing'],
    table: JOB,
    shortDescription: 'A done job has a note',
    conditions: 'status=done',
    rules: { note: { $id: Now.ID['closing-note'], mandatory: true }, team: { $id: Now.ID['closing-team'], readOnly: false } },
})

DataLookup({
    $id: Now.ID['teams'],
    name: 'Team by bench',
    sourceTable: JOB,
    matcherTable: 'x_acme_shop_team_lookup',
    matchRules: [{ $id: Now.ID['teams-bench'], sourceField: 'bench', matcherField: 'bench' }],
    setRules: [{ $id: Now.ID['teams-team'], targetField: 'team', matcherField: 'team' }],
})

Record({ $id: Now.ID['north'], table: 'x_acme_shop_team_lookup', data: { bench: 'B1', team: 'north', active: true } })

Sla({
    $id: Now.ID['two-days'],
    name: 'Two days',
    table: 'x_acme_shop_ticket',
    duration: Duration({ days: 2 }),
    scheduleSource: 'no_schedule',
    conditions: { start: 'active=true', stop: 'state=3', cancel: 'state=7', pause: 'state=-5', resume: 'state=2' },
})

EmailNotification({
    $id: Now.ID['done-mail'],
    name: 'Job done',
    table: JOB,
    triggerConditions: { generationType: 'engine', onRecordUpdate: true, condition: 'statusCHANGESTOdone' },
    emailContent: { subject: 'Done', messageHtml: 'It is done.' },
})

Acl({ $id: Now.ID['write'], type: 'record', table: JOB, operation: 'write', roles: [mechanic], script: mayWrite })
Acl({
    $id: Now.ID['write-price'],
    type: 'record',
    table: JOB,
    field: 'hours',
    operation: 'write',
    adminOverrides: false,
    roles: ['x_acme_shop.foreman', 'itil'],
})

Now.del('sys_script', '0a1b2c3d4e5f60718293a4b5c6d7e8f9')
