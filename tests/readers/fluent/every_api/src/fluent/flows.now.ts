import { Action, action, actionStep, Flow, FlowStage, Subflow, trigger, wfa } from '@servicenow/sdk/automation'
import { IntegerColumn, ReferenceColumn, StringColumn } from '@servicenow/sdk/core'

export const addStep = Action(
    {
        $id: Now.ID['add-step'],
        name: 'Add a step',
        inputs: { job: ReferenceColumn({ referenceTable: 'x_acme_shop_job' }), text: StringColumn({ default: 'plain' }) },
        outputs: { said: StringColumn({}) },
    },
    (params) => {
        const shouted = wfa.actionStep(
            actionStep.script,
            { $id: Now.ID['shout'] },
            {
                required_run_time: 'instance',
                script: '(function execute(inputs, outputs) { outputs.loud = inputs.text + "!"; })(inputs, outputs);',
                inputVariables: { text: { label: 'Text', value: wfa.dataPill(params.inputs.text, 'string') } },
                outputVariables: { loud: StringColumn({ label: 'Loud' }) },
            }
        )
        wfa.actionStep(
            actionStep.createRecord,
            { $id: Now.ID['store'] },
            {
                create_record_table_name: 'x_acme_shop_step',
                create_record_field_values: TemplateValue({
                    job: wfa.dataPill(params.inputs.job, 'reference'),
                    text: wfa.dataPill(shouted.loud, 'string'),
                }),
            }
        )
        wfa.assignActionOutputs(params.outputs, { said: `${wfa.dataPill(shouted.loud, 'string')}` })
    }
)

export const noteJob = Subflow(
    {
        $id: Now.ID['note-job'],
        name: 'Note a job',
        runAs: 'system',
        inputs: { job: ReferenceColumn({ referenceTable: 'x_acme_shop_job' }), text: StringColumn({ default: 'noted' }) },
        outputs: { length: IntegerColumn({}) },
    },
    (params) => {
        wfa.action(
            action.core.updateRecord,
            { $id: Now.ID['write-note'] },
            {
                table_name: 'x_acme_shop_job',
                record: wfa.dataPill(params.inputs.job, 'reference'),
                values: TemplateValue({ note: wfa.dataPill(params.inputs.text, 'string') }),
            }
        )
        wfa.flowLogic.assignSubflowOutputs({ $id: Now.ID['give-length'] }, params.outputs, { length: 5 })
    }
)

Flow(
    {
        $id: Now.ID['plan'],
        name: 'Plan a job',
        flowVariables: { total: IntegerColumn({ label: 'Total', default: 2 }) },
        stages: { planning: FlowStage({ label: 'Planning', value: 'planning' }) },
    },
    wfa.trigger(trigger.record.created, { $id: Now.ID['on-job'] }, { table: 'x_acme_shop_job', condition: 'rush=true' }),
    (params) => {
        wfa.stage(params.stages.planning)
        wfa.action(addStep, { $id: Now.ID['first-step'] }, { job: wfa.dataPill(params.trigger.current, 'reference') })
        wfa.flowLogic.setFlowVariables({ $id: Now.ID['count'] }, params.flowVariables, { total: 3 })
        wfa.flowLogic.tryCatch(
            { $id: Now.ID['attempt'] },
            {
                try: () => {
                    wfa.action(
                        action.core.createRecord,
                        { $id: Now.ID['try-step'] },
                        {
                            table_name: 'x_acme_shop_step',
                            values: TemplateValue({ text: wfa.inlineScript('return fd_data.flow_var.total + 1;') }),
                        }
                    )
                },
                catch: () => {
                    wfa.action(action.core.log, { $id: Now.ID['failed'] }, { log_level: 'warn', log_message: 'No step' })
                },
            }
        )
        wfa.flowLogic.doInParallel(
            { $id: Now.ID['both'] },
            () => {
                wfa.subflow(noteJob, { $id: Now.ID['call-note'] }, { job: wfa.dataPill(params.trigger.current, 'reference'), waitForCompletion: false })
            },
            () => {
                wfa.action(action.core.log, { $id: Now.ID['planned'] }, { log_level: 'info', log_message: wfa.inlineScript('return "Planned";') })
            }
        )
    }
)

Flow(
    { $id: Now.ID['close'], name: 'Close a job' },
    wfa.trigger(trigger.record.updated, { $id: Now.ID['on-done'] }, { table: 'x_acme_shop_job', condition: 'status=done' }),
    (params) => {
        const steps = wfa.action(
            action.core.lookUpRecords,
            { $id: Now.ID['find-steps'] },
            { table: 'x_acme_shop_step', conditions: `job=${wfa.dataPill(params.trigger.current, 'reference')}` }
        )
        wfa.flowLogic.forEach(wfa.dataPill(steps.Records, 'records'), { $id: Now.ID['each-step'] }, (step) => {
            wfa.flowLogic.if({ $id: Now.ID['is-empty'], condition: `${wfa.dataPill(step.text, 'string')}ISEMPTY` }, () => {
                wfa.flowLogic.skipIteration({ $id: Now.ID['skip'] })
            })
            wfa.flowLogic.elseIf({ $id: Now.ID['is-last'], condition: `${wfa.dataPill(step.text, 'string')}=last` }, () => {
                wfa.flowLogic.exitLoop({ $id: Now.ID['leave'] })
            })
            wfa.flowLogic.else({ $id: Now.ID['otherwise'] }, () => {
                wfa.action(action.core.deleteRecord, { $id: Now.ID['drop'] }, { record: wfa.dataPill(step, 'reference') })
            })
        })
        wfa.flowLogic.waitForADuration({ $id: Now.ID['rest'], durationType: 'explicit_duration', duration: Duration({ hours: 1 }) })
        wfa.action(
            action.core.askForApproval,
            { $id: Now.ID['ask'] },
            {
                table: 'x_acme_shop_job',
                record: wfa.dataPill(params.trigger.current, 'reference'),
                due_date: wfa.approvalDueDate({ action: 'none', dateType: 'actual', date: '{}', duration: 1, durationType: 'days', daysSchedule: '' }),
                approval_conditions: wfa.approvalRules({
                    conditionType: 'OR',
                    ruleSets: [
                        { action: 'Approves', conditionType: 'AND', rules: [[{ ruleType: 'Any', users: ['11111111111111111111111111111111'], groups: [], manual: false }]] },
                        { action: 'Rejects', conditionType: 'AND', rules: [[{ ruleType: 'Any', users: ['11111111111111111111111111111111'], groups: [], manual: false }]] },
                    ],
                }),
            }
        )
        wfa.flowLogic.if({ $id: Now.ID['has-none'], condition: `${wfa.dataPill(steps.Count, 'integer')}=0` }, () => {
            wfa.flowLogic.endFlow({ $id: Now.ID['stop'] })
        })
    }
)
