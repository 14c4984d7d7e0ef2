import {
    BooleanColumn,
    ChoiceColumn,
    ChoiceSet,
    DateTimeColumn,
    DecimalColumn,
    DurationColumn,
    GenericColumn,
    IntegerColumn,
    OverrideColumn,
    ReferenceColumn,
    StringColumn,
    Table,
} from '@servicenow/sdk/core'

export const x_acme_shop_job = Table({
    name: 'x_acme_shop_job',
    label: [{ label: 'Job', language: 'en' }],
    display: 'title',
    extensible: true,
    autoNumber: {},
    index: [
        { name: 'by_serial', element: 'serial', unique: true },
        { name: 'by_slot', element: ['bench', 'due'], unique: true },
        { name: 'by_status', element: 'status', unique: false },
    ],
    schema: {
        number: StringColumn({ default: 'javascript:getNextObjNumberPadded();' }),
        title: StringColumn({ label: 'Title', mandatory: true }),
        serial: StringColumn({}),
        bench: StringColumn({ readOnly: true }),
        team: StringColumn({}),
        note: StringColumn({}),
        due: DateTimeColumn({}),
        spent: DurationColumn({}),
        log: GenericColumn({ columnType: 'journal_input' }),
        rush: BooleanColumn({ default: false }),
        hours: IntegerColumn({ default: 1 }),
        price: DecimalColumn({
            dynamicValueDefinitions: { type: 'calculated_value', calculatedValue: 'current.hours * 40' },
        }),
        status: ChoiceColumn({
            default: 'open',
            dropdown: 'dropdown_without_none',
            choices: { open: 'Open', done: { label: 'Done', sequence: 2 }, lost: { label: 'Lost', inactive: true } },
        }),
        kind: ChoiceColumn({
            dependent: 'status',
            choices: { part: [{ label: 'Part', dependentValue: 'open' }, { label: 'Part', dependentValue: 'done' }] },
        }),
    },
})

export const x_acme_shop_rush_job = Table({
    name: 'x_acme_shop_rush_job',
    extends: 'x_acme_shop_job',
    schema: { hours: OverrideColumn({ baseTable: 'x_acme_shop_job', default: '4' }) },
})

export const x_acme_shop_step = Table({
    name: 'x_acme_shop_step',
    schema: {
        job: ReferenceColumn({ referenceTable: 'x_acme_shop_job', cascadeRule: 'delete' }),
        text: StringColumn({}),
    },
})

export const x_acme_shop_team_lookup = Table({
    name: 'x_acme_shop_team_lookup',
    extends: 'dl_matcher',
    schema: { bench: StringColumn({}), team: StringColumn({}) },
})

export const x_acme_shop_ticket = Table({ name: 'x_acme_shop_ticket', extends: 'task', schema: {} })

export const incident = Table({
    augments: 'incident',
    schema: { x_acme_shop_job: ReferenceColumn({ referenceTable: 'x_acme_shop_job' }) },
})

ChoiceSet({ table: 'x_acme_shop_ticket', field: 'state', choices: { 1: 'Waiting', 3: { label: 'Fixed' } } })
