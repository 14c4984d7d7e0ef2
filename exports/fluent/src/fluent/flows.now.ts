import { action, Flow, trigger, wfa } from '@servicenow/sdk/automation'

Flow(
    { $id: Now.ID['free-item'], name: 'Free a returned item' },
    wfa.trigger(
        trigger.record.updated,
        { $id: Now.ID['on-return'] },
        { table: 'x_acme_loan_loan', condition: 'statusCHANGESTOback', trigger_strategy: 'every' }
    ),
    (params) => {
        wfa.action(
            action.core.updateRecord,
            { $id: Now.ID['clear-flag'] },
            {
                table_name: 'x_acme_loan_item',
                record: wfa.dataPill(params.trigger.current.item, 'reference'),
                values: TemplateValue({ on_loan: false }),
            }
        )
    }
)
