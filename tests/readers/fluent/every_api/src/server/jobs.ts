import { gs, GlideRecord } from '@servicenow/glide'

export function stamp(current: GlideRecord): void {
    current.setValue('note', 'stamped')
}

export function announce(event: any): void {
    gs.info(event.parm1)
}

export function mayWrite(current: GlideRecord): boolean {
    return current.getValue('status') != 'closed'
}

export function fill(producer: any, current: any): void {
    current.setValue('note', producer.fault)
}
