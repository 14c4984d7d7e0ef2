import { BusinessRule } from '@servicenow/sdk/core'
import { capDays } from '../server/loans'

BusinessRule({
    $id: Now.ID['cap-days'],
    name: 'Cap the length of a loan',
    table: 'x_acme_loan_loan',
    when: 'before',
    action: ['insert', 'update'],
    script: capDays,
})

BusinessRule({
    $id: Now.ID['lend-item'],
    name: 'Mark the item as lent',
    table: 'x_acme_loan_loan',
    when: 'after',
    action: ['insert'],
    filterCondition: 'itemISNOTEMPTY',
    script: Now.include('./lend-item.server.js'),
})
