from ._csv import to_csv as to_csv
from ._matrix import read_matrix as read_matrix
from ._roles import Roles as Roles
from ._study_tables import study_predictor as study_predictor, tell_table as tell_table
from ._table import Table as Table, table_subject as table_subject
