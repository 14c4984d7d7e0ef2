import {
    CatalogItem,
    CatalogItemRecordProducer,
    CheckboxVariable,
    ClientScript,
    ImportSet,
    InboundEmailAction,
    List,
    RestApi,
    ScheduledScript,
    SelectBoxVariable,
    SingleLineTextVariable,
    UiAction,
    UiPolicy,
    VariableSet,
    default_view,
} from '@servicenow/sdk/core'
import { fill } from '../server/jobs'

const JOB = 'x_acme_shop_job'

UiAction({
    $id: Now.ID['finish'],
    name: 'Finish',
    table: JOB,
    form: { showButton: true },
    condition: 'current.status == "open"',
    roles: ['itil'],
    script: 'current.status = "done"; current.update();',
})

ScheduledScript({
    $id: Now.ID['sweep'],
    name: 'Sweep',
    frequency: 'on_demand',
    executionTime: Time({ hours: 2 }, 'UTC'),
    script: 'var steps = new GlideRecord("x_acme_shop_step"); steps.addNullQuery("job"); steps.deleteMultiple();',
})

InboundEmailAction({
    $id: Now.ID['mail-in'],
    name: 'Mail in',
    action: 'record_action',
    table: JOB,
    active: true,
    conditionScript: 'email.subject != ""',
    script: 'current.title = email.subject; current.insert();',
})
InboundEmailAction({ $id: Now.ID['mail-idle'], name: 'Mail idle', action: 'record_action', table: JOB, script: 'current.insert();' })

RestApi({
    $id: Now.ID['api'],
    name: 'Jobs',
    serviceId: 'jobs',
    routes: [{ $id: Now.ID['api-count'], path: '/count', script: 'response.setBody(new GlideRecord("x_acme_shop_job"));' }],
})

ImportSet({
    $id: Now.ID['load'],
    name: 'Load jobs',
    active: true,
    sourceTable: 'x_acme_shop_step',
    targetTable: JOB,
    fields: { title: 'text', note: { useSourceScript: true, sourceScript: 'answer = source.text + "!";' } },
    scripts: [{ $id: Now.ID['load-after'], script: 'target.rush = true; target.update();' }],
})

const contact = VariableSet({
    $id: Now.ID['contact'],
    title: 'Contact',
    variables: { phone: SingleLineTextVariable({ question: 'Phone', mandatory: true }) },
})

export const repair = CatalogItem({
    $id: Now.ID['repair'],
    name: 'Repair',
    variableSets: [{ variableSet: contact, order: 100 }],
    variables: {
        size: SelectBoxVariable({ question: 'Size', defaultValue: 's', choices: { s: { label: 'Small' }, l: { label: 'Large' } } }),
        agreed: CheckboxVariable({ question: 'Agreed', selectionRequired: true }),
    },
})

CatalogItemRecordProducer({
    $id: Now.ID['report'],
    name: 'Report a fault',
    table: JOB,
    script: fill,
    variables: { fault: SingleLineTextVariable({ question: 'Fault', mapToField: true, field: 'title' }) },
})

UiPolicy({
    $id: Now.ID['done-form'],
    table: JOB,
    shortDescription: 'A done job is fixed',
    conditions: 'status=done',
    actions: [{ field: 'hours', readOnly: true }, { field: 'note', mandatory: true, visible: true }],
})

ClientScript({
    $id: Now.ID['rush-form'],
    name: 'Rush',
    table: JOB,
    type: 'onChange',
    field: 'rush',
    script: 'function onChange() { g_form.setValue("team", "fast"); }',
})

List({ table: JOB, view: default_view, columns: ['title', { element: 'serial' }] })
