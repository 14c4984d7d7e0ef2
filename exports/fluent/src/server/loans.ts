import { GlideRecord } from '@servicenow/glide'

const LONGEST: number = 30

export function capDays(current: GlideRecord): void {
    if (Number(current.getValue('days')) > LONGEST) {
        current.setValue('days', LONGEST)
    }
}
