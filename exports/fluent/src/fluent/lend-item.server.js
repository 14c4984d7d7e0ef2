(function executeRule(current, previous) {
    var item = current.item.getRefRecord();
    item.on_loan = true;
    item.update();
})(current, previous);
