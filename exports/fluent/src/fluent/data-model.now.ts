// The SDK reads files in order of name, and a flow knows the columns only of tables that came before it.
import { BooleanColumn, ChoiceColumn, IntegerColumn, ReferenceColumn, StringColumn, Table } from '@servicenow/sdk/core'

export const x_acme_loan_item = Table({
    name: 'x_acme_loan_item',
    display: 'name',
    schema: {
        name: StringColumn({ label: 'Name' }),
        on_loan: BooleanColumn({ label: 'On loan', default: false }),
    },
})

export const x_acme_loan_loan = Table({
    name: 'x_acme_loan_loan',
    schema: {
        item: ReferenceColumn({ label: 'Item', referenceTable: 'x_acme_loan_item' }),
        days: IntegerColumn({ label: 'Days', default: 7 }),
        status: ChoiceColumn({
            label: 'Status',
            default: 'out',
            choices: { out: { label: 'Out' }, back: { label: 'Returned' } },
        }),
    },
})
